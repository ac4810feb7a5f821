# One file's meaning depends on other files, so both hooks check the whole repository, or the paths in `args`.
- id: poolkeeper
  name: poolkeeper check
  description: Say which nodes will fail. The first run downloads the pinned release of poolkeeper.
  entry: deploy/run check
  language: script
  pass_filenames: false
  files: &files \.(tf|tofu|tfvars|hcl|ya?ml|json|conf|config|cfg|env)$|kubelet|poolkeeper\.toml$
- id: poolkeeper-system
  name: poolkeeper check
  description: Say which nodes will fail, with the poolkeeper that is on PATH.
  entry: poolkeeper check
  language: system
  pass_filenames: false
  files: *files
