include { inShards ; tasksOf ; withEarlier } from './tasks'
include { BENCHMARK_COMPARE } from '../modules/benchmark_compare'
include { BENCHMARK_EVALUATE } from '../modules/benchmark_evaluate'

// Train in one cohort and test in another, in several ways.
workflow BENCHMARK {
    take:
    tasks
    cohorts // tuple(meta, prepared cohort)
    plan // tuple(meta, plan); empty in a study with no benchmark

    main:
    BENCHMARK_EVALUATE(withEarlier(inShards(tasksOf(tasks, 'benchmark_evaluate'), plan), [plan: plan, cohorts: cohorts]))
    BENCHMARK_COMPARE(withEarlier(tasksOf(tasks, 'benchmark_compare'), [plan: plan, shards: BENCHMARK_EVALUATE.out.shard]))

    emit:
    tables = BENCHMARK_COMPARE.out.tables
}
