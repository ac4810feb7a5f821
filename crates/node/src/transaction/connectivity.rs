//! Whether a change has cut the host off from the API server. From the host, that looks the same
//! as an outage. So the host rolls back at once, and blames the revision only if it happens again.

use super::journal::{Journal, Watch};
use super::watch::SECONDS_TO_BOOT;
use crate::host::Host;

/// This is longer than a lost packet or a switch of load balancers lasts.
const SECONDS_WITHOUT_CONTACT: u64 = 20;
/// An API server logs each connection that says nothing, so a soak makes few.
const SECONDS_BETWEEN_CHECKS: u64 = 5;
/// The caches of the host's neighbours can hide a lost connection for about a minute.
pub const SECONDS_TO_WATCH_THE_NETWORK: u64 = 90;

impl Journal {
    fn has_contact(&self, host: &impl Host) -> bool {
        self.endpoints.iter().all(|endpoint| host.reaches(endpoint))
    }

    /// Connects to the API server only while the kubelet is healthy, so that a slow connection
    /// never delays a rollback.
    pub(super) fn check_contact(&self, watch: &mut Watch, host: &impl Host, now: u64) {
        // A boot alone does not count. Otherwise, after a power cut in the whole cluster, every
        // host would give up a harmless revision.
        let may_be_the_cause = self.boots == 0 || self.order.reboot || self.changes_network();
        let is_cut_off = may_be_the_cause && watch.healthy.is_some() && !self.has_contact(host);
        watch.cut_off_since = watch.cut_off_since.or(Some(now)).filter(|_| is_cut_off);
    }

    /// Decides whether the revision is to blame, after a rollback for a lost API server. Gives
    /// false while it is too early to say.
    pub(super) fn conclude_cut_off(&mut self, watch: &Watch, host: &impl Host, now: u64) -> bool {
        let is_back = self.has_contact(host);
        if !is_back && now.saturating_sub(watch.since) < SECONDS_WITHOUT_CONTACT {
            return false;
        }
        let reason = match (self.cut_offs, is_back) {
            (0, _) | (1, false) => return true,
            (_, true) => {
                "the revision cut the host off from the API server, and rolling back restored the \
                 connection"
            }
            (_, false) => {
                "the host lost its connection to the API server each time that it applied the \
                 revision"
            }
        };
        if let Some(failure) = &mut self.failure {
            (failure.reason, failure.is_inconclusive) = (reason.to_owned(), false);
        }
        true
    }
}

impl Watch {
    pub(super) fn is_contact_check_due(&self, now: u64) -> bool {
        self.cut_off_since.is_some() || now.is_multiple_of(SECONDS_BETWEEN_CHECKS)
    }

    pub(super) fn is_cut_off(&self, is_booting: bool, now: u64) -> bool {
        let timeout = SECONDS_WITHOUT_CONTACT + if is_booting { SECONDS_TO_BOOT } else { 0 };
        self.cut_off_since.is_some_and(|since| now.saturating_sub(since) >= timeout)
    }
}
