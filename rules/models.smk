rule train_backgrounds:
    """Train on the background speakers' audio -> backgrounds/<system>.h5."""
    input:
        features=plan.indexes("extract_features"),
        subsets=plan.indexes("build_subsets"),
    output:
        backgrounds=plan.index("train_backgrounds"),
    log:
        plan.log("train_backgrounds"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/train_backgrounds.py"


rule train_models:
    """Train each enrolled speaker's model -> models/<system>/<speaker>.h5."""
    input:
        features=plan.same_speakers("extract_features"),
        subsets=plan.same_speakers("build_subsets"),
        backgrounds=plan.indexes("train_backgrounds"),
    output:
        models=plan.index("train_models"),
    log:
        plan.log("train_models"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/train_models.py"
