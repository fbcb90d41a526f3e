# What `fewface enroll` runs, under your own settings: the variants that pay on the default backbone.
# docs/results.md has what each kind gives.
generate:
  kinds: [mouth]
