rule extract_features:
    """Write one HDF5 file for each utterance and front end."""
    input:
        plan.needs("extract_features"),
    output:
        plan.index("extract_features"),
    log:
        plan.log("extract_features"),
    resources:
        mem_mb=plan.memory_mb("extract_features"),
        runtime=plan.minutes("extract_features"),
    script:
        "../scripts/extract_features.py"
