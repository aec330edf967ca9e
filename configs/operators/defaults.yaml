# Lies under the `values` of every profile, so one that extends no shipped profile has these too.
format: 1
values:
  operator_compiler:
    # What may stand before a name from each of these values.
    prefixes: {dtypes: DT_, formats: FORMAT_, vector_kernel_types: KERNEL_TYPE_}
    default_format: ND
    # The key of `static_shape` that takes the number of blocks.
    blocks_key: block_dim
    # Kernel keys that would make a binary which cannot be launched by itself.
    dropped_keys: [relocatable]
    # Kernel keys that rule out `execute`, each with the reason.
    compile_only_keys: {hccl_groups: kiln does not pass communication contexts}
