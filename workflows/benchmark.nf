include { byName ; shardFolders ; shardsOf } from './folders'
include { BENCHMARK_COMPARE } from '../modules/benchmark_compare'
include { BENCHMARK_EVALUATE } from '../modules/benchmark_evaluate'

workflow BENCHMARK {
    take:
    study // the study's map with the benchmark's `plan`; empty if it asks for no benchmark

    main:
    BENCHMARK_EVALUATE(
        study.flatMap { s -> shardsOf(s.plan).collect { shard -> tuple(s.code.benchmark, s.plan, s.benchmark.cohorts, shard) } }
    )
    BENCHMARK_COMPARE(
        study.combine(byName(BENCHMARK_EVALUATE.out)).map { s, done -> tuple(s.code.benchmark, s.plan, shardFolders(s.plan, done)) }
    )

    emit:
    BENCHMARK_COMPARE.out.folder
}
