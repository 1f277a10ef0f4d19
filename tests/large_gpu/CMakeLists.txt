reprokit_test(large_gpu reprokit_pipeline reprokit_formats)
target_sources(large_gpu_test PRIVATE ../backends/attention_graphs.cpp ../backends/target.cpp)
