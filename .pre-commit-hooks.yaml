- id: ethogram-check
  name: ethogram check
  description: Report what the staged change has broken or probably missed.
  entry: ethogram check --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
