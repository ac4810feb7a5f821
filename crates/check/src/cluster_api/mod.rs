//! The clusters and pools of Cluster API, v1beta1 and v1beta2, read into the pool model.
//!
//! The kubelet settings in their templates are judged by `kubelet`.

mod add_ons;
mod bootstrap;
mod cluster;
mod declarations;
mod fields;
mod machine;
mod pool;
mod refusals;
mod templates;

use crate::objects::{Fields, Object};
use crate::reader::{ObjectReader, Reader};
use declarations::GROUP;

pub(crate) const READER: Reader = Reader {
    objects: Some(ObjectReader { marks: MARKS, is_own, read: cluster::read }),
    ..Reader::EMPTY
};

/// A file that names a cloud controller manager is read too, since it may install one.
const MARKS: &[&str] = &[
    GROUP,
    add_ons::CONTROLLER_NAMES[0],
    add_ons::CONTROLLER_NAMES[1],
    add_ons::CONTROLLER_NAMES[2],
];

fn is_own(object: &Object) -> bool {
    match object.group().strip_suffix(GROUP) {
        Some("") => match object.kind.as_str() {
            "Cluster" | "ClusterClass" => object.root.at("spec").is_some(),
            _ => declarations::kind_of(object).is_some(),
        },
        Some("addons." | "bootstrap." | "controlplane." | "infrastructure.") => true,
        _ => false,
    }
}
