// The replications, pooled.
process META {
    input:
    tuple val(code), val(names), path(replications)

    output:
    path 'meta', emit: folder

    script:
    """
    bloodsig-step meta ${names.join(' ')} --out meta
    """

    stub:
    """
    mkdir meta
    """
}
