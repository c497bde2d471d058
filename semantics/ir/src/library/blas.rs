//! cuBLAS has each routine of the BLAS twice: as it is, and with a handle and a status.

use smol_str::format_smolstr;

use super::{Access, Contract, Form, Library, Parameter, Timing};

pub(super) fn on_device() -> impl Iterator<Item = Contract> {
    Library::Blas.contracts().iter().flat_map(|routine| {
        let (first, rest) = routine.name.split_at(1);
        let plain = Contract {
            name: format_smolstr!("cublas{}{rest}", first.to_uppercase()),
            library: Library::Cublas,
            // A result that goes to the host has to be waited for.
            timing: if routine.result.is_some() { Timing::Waits } else { Timing::Queued },
            ..routine.clone()
        };
        [with_handle(&plain), plain]
    })
}

fn with_handle(plain: &Contract) -> Contract {
    let scalar = |name: &str, form, access| Parameter {
        name: name.into(),
        form,
        access,
        is_array: false,
        is_optional: false,
        count: None,
        datatype: None,
    };
    let mut parameters = vec![scalar("h", Form::Named("cublasHandle".into()), Access::Read)];
    parameters.extend(plain.parameters.iter().map(|it| Parameter {
        // Constants such as `CUBLAS_OP_N` take the place of letters.
        form: if it.form == Form::Text { Form::Integer } else { it.form.clone() },
        ..it.clone()
    }));
    parameters.extend(plain.result.clone().map(|form| scalar("res", form, Access::Write)));
    // This one product is not made in place.
    if let (true, [.., b, ldb]) = (plain.name.ends_with("trmm"), &plain.parameters[..]) {
        parameters.push(Parameter { name: "c".into(), access: Access::Write, ..b.clone() });
        parameters.push(Parameter { name: "ldc".into(), ..ldb.clone() });
    }
    Contract {
        name: format_smolstr!("{}_v2", plain.name),
        parameters,
        result: Some(Form::Integer),
        ..plain.clone()
    }
}
