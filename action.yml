name: poolkeeper check
description: Say which Kubernetes nodes will fail before a change is applied
inputs:
  paths:
    description: Files and directories to check, one on each line
    default: .
  args:
    description: More arguments for `poolkeeper check`, one on each line
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      env:
        # This is read first, because after a nested action it can name that action's repository.
        OWN_REPOSITORY: ${{ github.action_repository }}
      run: |
        [ -z "$OWN_REPOSITORY" ] || echo "releases=$GITHUB_SERVER_URL/$OWN_REPOSITORY/releases/download" >>"$GITHUB_OUTPUT"
        printf 'hash=%s\nfolder=%s\n' "$("$GITHUB_ACTION_PATH/deploy/source-hash")" "$GITHUB_ACTION_PATH" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: ${{ steps.source.outputs.folder }}/target/installed
        key: poolkeeper-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        OWN_RELEASES: ${{ steps.source.outputs.releases }}
      run: |
        export POOLKEEPER_RELEASES=${POOLKEEPER_RELEASES:-$OWN_RELEASES}
        words=(check --format github)
        while IFS= read -r word; do
          [ -z "$word" ] || words+=("$word")
        done <<<"$ARGS"$'\n--\n'"$PATHS"
        "$GITHUB_ACTION_PATH/deploy/run" "${words[@]}"
