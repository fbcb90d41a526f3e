include: "../calibrate.smk"
include: "../evaluate.smk"
include: "../report.smk"
include: "../tune.smk"
