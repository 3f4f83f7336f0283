//! What was given as backups and was not compared with the world.

use crate::finding::{Code, Effect, Finding, Findings, Level, Place};
use crate::jobs::backups::Backups;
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
        } else {
            finding("Some of what was given as backups was not used.")
        });
    }
    diagnosis.findings.extend(findings.finish());
    order(&mut diagnosis.findings);
}

/// One finding for each backup of a world that is gone as a whole.
pub(super) fn gone_worlds(backups: &Backups) -> impl Iterator<Item = Finding> {
    backups.gone_worlds().iter().map(|(gone, backup)| {
        let message = "A backup has a world that is gone. Unless that was done on purpose, copy its \
                       folder back from the newest backup, with the server stopped.";
        let level = if gone.is_certain { Level::Error } else { Level::Warning };
        let place = Place::in_file(&gone.folder)
            .with_detail(format_args!("it is in {}", backup.display()));
        Finding::new(Code::BackupUnused, message)
            .with_level(level)
            .with_effect(Effect::LostWork)
            .at(place)
    })
}
