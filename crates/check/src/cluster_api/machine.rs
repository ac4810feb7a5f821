//! What an infrastructure provider's template says of the machines.

use poolkeeper_model::cluster_api::Machine;
use poolkeeper_model::{Given, Setting};

use super::fields::{first_of, is_hidden, text};
use crate::cluster_class::is_unknown;
use crate::objects::{Fields, Object};

/// Where a machine's settings are, in a machine template and in the providers' machine pools.
const SPECS: &[&str] = &["spec.template.spec", "spec.awsLaunchTemplate", "spec.template", "spec"];
/// Each list has the names that AWS, Azure, Google, OpenStack, vSphere, Hetzner and Docker use.
const SIZES: &[&str] = &["instanceType", "vmSize", "flavor", "sku", "type"];
const IMAGES: &[&str] = &[
    "ami.id",
    "image.id",
    "image.computeGallery.name",
    "image.marketplace.sku",
    "image.filter.name",
    "image",
    "imageName",
    "customImage",
    "template",
];
const IDENTITIES: &[&str] = &["iamInstanceProfile", "identity", "serviceAccounts.email"];
const SUBNETS: &[&str] = &["subnet.id", "subnetName", "subnet"];
/// These maps ask for spot machines even if they are empty.
const SPOT_OPTIONS: &[&str] = &["spotMarketOptions", "spotVMOptions"];
const SPOT_CHOICES: &[&str] = &["marketType", "provisioningModel", "capacityType", "preemptible"];

/// `template` is `None` if it is not in the input, or an extension patches it.
pub(super) fn read(template: Option<&Object>) -> Machine {
    let spec = template.and_then(|template| first_of(&template.root, SPECS)).map(|spec| &spec.node);
    let setting = |paths: &[&str]| {
        let shown = spec.filter(|spec| paths.iter().all(|path| !is_hidden(spec, path)));
        shown.map_or(Setting::Unknown(None), |spec| text(first_of(spec, paths)))
    };
    let options = spec.and_then(|spec| first_of(spec, SPOT_OPTIONS));
    let choice = setting(SPOT_CHOICES)
        .and_then(|choice| Some(choice == "true" || choice.eq_ignore_ascii_case("spot")));
    // Another provider may have another word for it.
    let is_familiar = template.is_some_and(|own| {
        own.root.at("spec.template.spec").is_some()
            && ["AWS", "Azure", "GCP"].iter().any(|cloud| own.kind.starts_with(cloud))
    });
    Machine {
        size: setting(SIZES).or(Setting::Unknown(None)),
        image: setting(IMAGES).or(Setting::Unknown(None)),
        identity: setting(IDENTITIES),
        subnet: setting(SUBNETS),
        is_spot: match options {
            Some(options) if is_unknown(&options.node) => Setting::Unknown(Some(options.span())),
            Some(options) => {
                Setting::Given(Given { value: true, span: options.span(), origin: None })
            }
            None if is_familiar => choice.or_default(false, "the provider"),
            None => choice.or(Setting::Unknown(None)),
        },
    }
}
