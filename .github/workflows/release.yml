# A tag such as v0.2.0 publishes that version. A run by hand builds everything and publishes nothing.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install --profile minimal --no-self-update "$rust"
          rustup default "$rust"
      - name: Build the archive, the image and the chart
        if: runner.os == 'Linux'
        run: cargo xtask release
      - name: Build the archive
        if: runner.os != 'Linux'
        env:
          # Without this, Windows would need Visual C++'s runtime installed.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
        run: |
          cargo build --release --locked --package poolkeeper
          deploy/archive target/release/poolkeeper target/dist
      - name: Try the archive on its own examples
        run: |
          name=$(deploy/release-name)
          tar -xzf "target/dist/$name.tar.gz" -C target
          cd "target/$name"
          ./poolkeeper diagnose examples/control-plane-range >found || [ $? = 1 ]
          ./poolkeeper check examples/pool-scopes >>found || [ $? = 1 ]
          grep network/control-plane-range-shadowed found
          grep pull/scope-missing found
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          # Both Linux jobs build the same chart, so only one of them uploads it.
          path: target/dist/poolkeeper-*${{ matrix.runner != 'ubuntu-24.04' && '.tar*' || '' }}
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Write the checksums
        working-directory: dist
        run: |
          ../deploy/source-hash >SOURCE_HASH
          sha256sum poolkeeper-* >SHA256SUMS
      - name: Push the image and the chart to the repository's own registry
        run: |
          version=${GITHUB_REF_NAME#v}
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for architecture in x86_64 aarch64; do
            skopeo copy "oci-archive:dist/poolkeeper-$version-$architecture-linux-image.tar" \
              "docker://$image:$version-$architecture"
          done
          docker buildx imagetools create --tag "$image:$version" "$image:$version"-{x86_64,aarch64}
          helm push "dist/poolkeeper-$version.tgz" "oci://$image/charts"
      - name: Publish the release
        run: |
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { wanted = $2 == version; next } wanted' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/*
