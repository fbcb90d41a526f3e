# The open-set protocol on LFW (docs/results.md): 1,522 people enrolled from one photo each.
protocol: lfw-open
