// One download, kept in the cache. Prints its place there.
process FETCH {
    tag "${meta.number}"
    label 'head'
    cache false
    maxForks 1

    input:
    tuple val(meta), path('study.json')
    path 'cache'

    output:
    tuple val(meta), stdout, emit: place

    script:
    """
    bloodsig-step fetch study.json --source ${meta.number} --cache cache
    """

    stub:
    """
    echo .
    """
}
