include: "../calibrate.smk"
include: "../evaluate.smk"
include: "../report.smk"
include: "../tune.smk"

PUBLISHED = [rules.calibrate.output, rules.evaluate.output, rules.report.output]
