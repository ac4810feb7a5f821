# One file's meaning depends on others, so both check the whole repository, or the paths in `args`.
- id: poolkeeper
  name: poolkeeper check
  description: Say which nodes will fail. The first run builds poolkeeper, with cargo.
  entry: deploy/run check
  language: script
  pass_filenames: false
  files: &files \.(tf|tofu|tfvars|hcl|ya?ml|json|conf|config|cfg|env)$|kubelet|poolkeeper\.toml$
- id: poolkeeper-system
  name: poolkeeper check
  description: The same, with the poolkeeper on PATH.
  entry: poolkeeper check
  language: system
  pass_filenames: false
  files: *files
