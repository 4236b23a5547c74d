// One download, kept in the cache. Prints its place there.
process FETCH {
    tag "${source}"
    label 'head'
    cache false
    maxForks 1

    input:
    tuple path('study.json'), val(source), path('cache')

    output:
    tuple val(source), stdout, emit: place

    script:
    """
    bloodsig-step fetch --study study.json --source ${source} --cache cache
    """

    stub:
    """
    echo .
    """
}
