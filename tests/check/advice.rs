//! Help that depends on the code around a finding.

use super::Project;

#[test]
fn a_tile_that_is_refilled_needs_its_barrier_at_the_end_of_the_loop() {
    let source = "\
kernel void k(global float *a, int n) {
  local float tile[64];
  float sum = 0;
  for (int start = 0; start < n; start += 64) {
    tile[get_local_id(0)] = a[start + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[63 - get_local_id(0)];
  }
  a[n + get_global_id(0)] = sum;
}
";
    let project = Project::new(&[("k.cl", source)]);
    assert!(project.run("").stdout.contains("at the end of the loop"));
    assert_eq!(project.run("--diff --unsafe-fixes").stdout, "");
}

#[test]
fn a_file_that_does_not_parse_gets_no_safe_fix() {
    let user = "module user\nimplicit none\ncontains\nsubroutine s\nprint *, steps\nend subroutine\nend module\n";
    let project =
        Project::new(&[("m.f90", "module m\ninteger :: steps\nend module\n"), ("user.f90", user)]);
    assert!(project.run("--diff").stdout.contains("+use m, only: steps"));
    project.write("user.f90", user.replace("contains\n", ""));
    assert_eq!(project.run("--diff").stdout, "");
}
