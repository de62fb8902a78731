- id: duebook-validate
  name: duebook validate
  description: Check jobs.yaml and the files that it includes
  entry: duebook validate
  language: python
  files: \.ya?ml$
  pass_filenames: false
