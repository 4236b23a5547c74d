// Puts the results in place, whole. publishDir would copy them one by one, over whatever was there.
process PUBLISH {
    label 'head'
    cache false

    input:
    tuple val(meta), path('results')
    path 'outdir'

    output:
    stdout emit: verdict

    script:
    """
    bloodsig-step publish results outdir
    """

    stub:
    """
    echo 'This was a stub run, so there are no results.'
    """
}
