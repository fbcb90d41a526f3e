MOST_FACES = 64  # in a photo that is enrolled from
dataset_of = lambda w: (photos := photo_set(config_of(w), w.photos)) and photos.dataset


rule detector:
    """Download or check the detector's weights, and keep them in the cache by checksum."""
    output:
        record="results/stages/{arm}/detector.json",
    params:
        settings=setting(
            entry=lambda w: DETECTORS[config_of(w).detector_name],
            weights=lambda w: weights_of(w, DETECTORS[config_of(w).detector_name]),
        ),
        code=code_of("detector"),
    log:
        "results/stages/{arm}/logs/detector.log",
    localrule: True
    conda:
        "../envs/fewface.yaml"
    resources:
        **growing(mem_mb=1000, runtime=60),
    script:
        "../workflow_scripts/detector.py"


rule align:
    """Find, straighten and crop the faces in one shard of photos."""
    input:
        download=lambda w: expand(rules.fetch.output.receipt, dataset=dataset_of(w) or []),
        detector=shared(rules.detector.output.record),
    output:
        table=update("results/stages/{arm}/align/{photos}-{shard}.h5"),
    params:
        photos=shard_of,
        settings=setting(
            "framing",
            "private",
            most_faces=lambda w: MOST_FACES if w.photos == "photos" and config_of(w).chooses else 1,
        ),
        cache=in_cache(),
        code=code_of("align"),
    log:
        "results/stages/{arm}/logs/align/{photos}-{shard}.log",
    conda:
        "../envs/fewface.yaml"
    threads: settings.threads
    resources:
        **growing(mem_mb=3000, runtime=60),
        gpu=GPU,
    script:
        "../workflow_scripts/align.py"
