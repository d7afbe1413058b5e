rule train_backgrounds:
    """Train the background models on all speakers' training audio."""
    input:
        plan.needs("train_backgrounds"),
    output:
        plan.index("train_backgrounds"),
    log:
        plan.log("train_backgrounds"),
    resources:
        mem_mb=plan.memory_mb("train_backgrounds"),
        runtime=plan.minutes("train_backgrounds"),
    script:
        "../scripts/train_backgrounds.py"


rule train_models:
    """Train one model for each speaker and system."""
    input:
        plan.needs("train_models"),
    output:
        plan.index("train_models"),
    log:
        plan.log("train_models"),
    resources:
        mem_mb=plan.memory_mb("train_models"),
        runtime=plan.minutes("train_models"),
    script:
        "../scripts/train_models.py"
