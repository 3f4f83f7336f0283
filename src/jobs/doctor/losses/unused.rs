//! What was given as backups and was not compared with the world.

use crate::finding::{Code, Effect, Finding, Findings, Level};
use crate::jobs::backups::{Backups, WhyUnused};
use crate::jobs::doctor::{Diagnosis, order};
use crate::support::Workers;

/// Names the backups that were not used. If that is all of them, it is an error: a nightly check
/// must not pass because it had nothing to compare.
pub(crate) fn report_unused(diagnosis: &mut Diagnosis, backups: &Backups, workers: &Workers) {
    let mut findings = Findings::new(workers);
    for unused in backups.unused() {
        let finding = |message| Finding::new(Code::BackupUnused, message).at(unused.place());
        findings.push(if diagnosis.backups == 0 {
            let message = "Nothing that was given is a backup of this world, so what the world has \
                           lost was not looked for.";
            finding(message).with_level(Level::Error)
        } else if matches!(unused.reason, WhyUnused::WorldIsGone) {
            let message = "Bukkit keeps the Nether and the End in folders beside the world. A \
                           backup has one that is gone. To bring it back, copy that folder.";
            finding(message).with_level(Level::Warning).with_effect(Effect::LostWork)
        } else {
            finding("Some of what was given as backups was not used.")
        });
    }
    diagnosis.findings.extend(findings.finish());
    order(&mut diagnosis.findings);
}
