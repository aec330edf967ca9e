# What differs between the releases of CANN, for every chip. Flags that differ are in the flag lists, under the
# conditions `release` and `since`. docs/ascend.md has an overview.
format: 1
name: ascend-releases
abstract: true
values:
  # Each release has the values of those before it, but for the ones that it names.
  releases:
    "8.1":
      generation: 8  # What `release: 8` and `since_release: 8` mean in a profile.
      version_headers: [include/version/cann_version.h]
      former_name: ""  # A chip sets it where this release's runtime looks for its index under another name.
      auto_sync_mark: ""  # Of a relocatable entry.
      dump_buffer_in_workspace: true
      dump_bytes_for_each_core: 1048576
    "8.5":
      generation: 9  # It has the folders of CANN 9.
      new_folder: asc  # Tells an install of unknown version from the release before.
      version_headers: [include/version/asc_devkit_version.h, include/ascendc/asc_devkit_version.h]
      auto_sync_mark: __attribute__((need_auto_sync))
      measures_tiling_structs: true  # REGISTER_TILING_* records their sizes.
      needs_api_version: true
      short_list_record: true  # The metadata on tensor lists have two bytes.
      dump_on_failure: true  # A kernel that only asserts sets the buffer up when one fails.
      dump_from_simt: true
    "9.0":
      needs_api_version: false
      short_list_record: false
      omits_empty_workspace: true  # In the sidecar of a static shape.
      keeps_simt_out_of_super_kernels: true
      binding_capabilities: 4  # The caches are flushed around each part of a super kernel.
    "9.1":
      auto_sync_mark: __sk__
      dump_buffer_in_workspace: false
      omits_empty_workspace: false  # Its driver was recorded both with and without the field.
      binding_capabilities: 0  # The same, as the bit now switches flushing off.
  # The first release that has each. A chip may name further ones.
  feature_releases: {asc: "8.5", aicpu: "8.5", super_kernel_binding: "9.0",
                     opc_relocatable: "8.5", opc_template_input: "9.0"}
  sidecar_field_releases:
    core_type: "8.5"
    supportSuperKernel: "8.5"
    sub_operator_call_dcci_before_kernel_start: "8.5"
    sub_operator_call_dcci_after_kernel_end: "8.5"
    sub_op_with_sync_all: "8.5"
    sub_operator_op_type: "9.0"
    sub_operator_call_dcci_disable_on_kernel: "9.0"
    feature_list: "9.0"
    platformInfo: "9.1"
