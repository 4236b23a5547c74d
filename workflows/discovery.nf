include { inShards ; tasksOf ; withEarlier } from './tasks'
include { ASSESS } from '../modules/assess'
include { CONCLUDE } from '../modules/conclude'
include { EVALUATE } from '../modules/evaluate'
include { POOL } from '../modules/pool'

// Find the signatures, and test them in every cohort.
workflow DISCOVERY {
    take:
    tasks
    cohorts // tuple(meta, prepared cohort)
    plan // tuple(meta, plan); empty in a study with no discovery

    main:
    EVALUATE(withEarlier(inShards(tasksOf(tasks, 'evaluate'), plan), [plan: plan]))
    CONCLUDE(withEarlier(tasksOf(tasks, 'conclude'), [plan: plan, discovery: cohorts, shards: EVALUATE.out.shard]))
    ASSESS(withEarlier(tasksOf(tasks, 'assess'), [cohort: cohorts, discovery: cohorts, concluded: CONCLUDE.out.tables]))
    assessed = CONCLUDE.out.tables.mix(ASSESS.out.tables)
    POOL(withEarlier(tasksOf(tasks, 'pool'), [cohorts: cohorts, assessed: assessed]))

    emit:
    tables = assessed.mix(POOL.out.tables)
}
