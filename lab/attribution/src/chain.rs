//! The variants, in the order in which causes are switched on.
//!
//! LVI hardening comes after the move into the enclave, because only there is `std` hardened too.

use samovar_host::Backend;
use samovar_host::cost::CostModel;
use samovar_prediction::{Cause, HARDENED, NATIVE, UNHARDENED};
use samovar_toolchain::Hardening;

/// One variant.
#[derive(Clone)]
pub(crate) struct Link {
    pub name: &'static str,
    /// What it adds to the one before.
    pub cause: Option<Cause>,
    pub setup: Setup,
}

#[derive(Clone)]
pub(crate) enum Setup {
    Linux(Linux),
    Enclave { hardening: Hardening, on: Backend, model: CostModel },
}

/// Which traits of an enclave a Linux process is given.
#[derive(Clone, Copy, Default)]
pub(crate) struct Linux {
    pub allocator: bool,
    pub fixed_cpu: bool,
    pub store_bypass_mitigation: bool,
}

/// A cause that the settings rule out has no link. The last simulated one is always `sim`.
pub(crate) fn links(hardening: Hardening, model: &CostModel) -> Vec<Link> {
    let unpadded = model.unpadded();
    let sim = |hardening, model: &CostModel| Setup::Enclave {
        hardening,
        on: Backend::Sim,
        model: model.clone(),
    };
    let allocator = Linux { allocator: true, ..Linux::default() };
    let fixed_cpu = Linux { fixed_cpu: true, ..allocator };
    let mitigated = Linux { store_bypass_mitigation: true, ..fixed_cpu };

    let steps = [
        (true, "+allocator", Cause::Allocator, Setup::Linux(allocator)),
        (true, "+cpu-features", Cause::CpuFeatures, Setup::Linux(fixed_cpu)),
        (
            model.store_bypass_mitigation,
            "+store-bypass",
            Cause::StoreBypass,
            Setup::Linux(mitigated),
        ),
        (true, UNHARDENED, Cause::SgxStd, sim(Hardening::None, &unpadded)),
        (hardening == Hardening::Lvi, HARDENED, Cause::Lvi, sim(hardening, &unpadded)),
        (
            model.round_trip_ns > 0.0 || model.terms.is_some(),
            "+transitions",
            Cause::Transitions,
            sim(hardening, model),
        ),
    ];
    let mut links = vec![Link { name: NATIVE, cause: None, setup: Setup::Linux(Linux::default()) }];
    links.extend(steps.into_iter().filter(|step| step.0).map(|(_, name, cause, setup)| Link {
        name,
        cause: Some(cause),
        setup,
    }));
    links.last_mut().expect("there are several").name = Backend::Sim.name();
    if Backend::Sgx.check_available().is_ok() {
        let setup = Setup::Enclave { hardening, on: Backend::Sgx, model: CostModel::none() };
        links.push(Link { name: Backend::Sgx.name(), cause: None, setup });
    }
    links
}
