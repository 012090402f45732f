//! The CUDA path against stand-ins for the driver and ncu. They show that the calls fit
//! together, not that a GPU accepts them.

use crate::{Folder, assert_has, finish};
use std::process::Command;

#[test]
fn a_kernel_is_timed_through_the_driver_and_profiled_with_ncu() {
    let folder =
        Folder::with(&["tests/interference/fixtures/libcuda.c", "tests/interference/fixtures/ncu"]);
    let flags = ["-shared", "-fPIC", "-o", "libcuda.so.1", "libcuda.c"];
    finish(Command::new("cc").args(flags).current_dir(&folder.0), 0);
    let measure = "measure --cuda --kernels copy --scale 0.001 --max-interferers 0 \
                   --peak-bandwidth 50MB -o t.csv";

    assert_has(&folder.fail(&format!("{measure} --device 3"), 1), "CUDA_ERROR_INVALID_DEVICE");
    assert_has(&folder.fail(&format!("{measure} --ncu ./absent"), 1), "cannot run ./absent");
    folder.run(&format!("{measure} --ncu ./ncu"));
    let row = &folder.rows("t.csv")[0];
    let columns = ["device", "time_ns", "bandwidth", "class", "lts__t_bytes.sum"];
    assert_eq!(columns.map(|name| &row[name]), ["Stand-in", "2000000", "41944000", "memory", "2"]);
    assert_eq!(row.keys().filter(|name| name.contains("__")).count(), 45);
}
