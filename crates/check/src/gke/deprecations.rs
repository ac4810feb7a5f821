//! What a pool uses that GKE has removed, and what takes its place.

use poolkeeper_model::pools::Deprecation;
use poolkeeper_model::{Change, Fix, gke};

const DOCKER_IMAGES: [&str; 4] = ["COS", "UBUNTU", "WINDOWS_LTSC", "WINDOWS_SAC"];
const FIRST_WITHOUT_DOCKER: u16 = 24;
const FIRST_WITHOUT_CGROUP_V1: u16 = 35;

pub(super) fn of(pool: &gke::Pool) -> Vec<Deprecation> {
    docker(pool).into_iter().chain(cgroup_v1(pool)).collect()
}

fn docker(pool: &gke::Pool) -> Option<Deprecation> {
    let image = pool.image.given().filter(|image| DOCKER_IMAGES.contains(&image.value.as_str()))?;
    let twin = format!("{}_CONTAINERD", image.value);
    let fix = Fix {
        reminder: Some(
            "GKE replaces the pool's nodes. Pods that use Docker's socket stop working.",
        ),
        ..Fix::safe(format!("Use the image type {twin}."), Change::replace(image, &[&twin], true))
    };
    Some(Deprecation {
        feature: image.with(format!("the Docker image type {}", image.value)),
        removed_in: FIRST_WITHOUT_DOCKER,
        // Windows' semi-annual channel has ended too, so another release must be chosen.
        fix: (image.value != "WINDOWS_SAC").then_some(fix),
    })
}

fn cgroup_v1(pool: &gke::Pool) -> Option<Deprecation> {
    let mode = pool.cgroup_mode.given().filter(|mode| mode.value == "CGROUP_MODE_V1")?;
    let fix = Fix {
        risk: Some(
            "programs that support only cgroup v1, such as old JVMs, no longer detect their \
            resource limits"
                .to_owned(),
        ),
        ..Fix::safe("Use cgroup v2.".to_owned(), Change::replace(mode, &["CGROUP_MODE_V2"], true))
    };
    Some(Deprecation {
        feature: mode.with("cgroup v1".to_owned()),
        removed_in: FIRST_WITHOUT_CGROUP_V1,
        fix: Some(fix),
    })
}
