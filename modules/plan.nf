// The folds and all work units, divided among shards.
process PLAN {
    input:
    tuple val(code), path('settings.json'), val(seed), val(shards), path('cohort')

    output:
    path 'plan', emit: folder

    script:
    """
    bloodsig-step plan --settings settings.json --seed ${seed} \\
        --cohort cohort ${shards ? '--shards ' + shards : ''} --out plan
    """

    stub:
    """
    mkdir plan && echo ${shards ?: 2} > plan/shards.txt
    """
}
