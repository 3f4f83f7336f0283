//! Applying and undoing, with a failure or a kill at every step.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;
use crate::support::disk::folder_of;

/// What each file holds, and `None` for each folder.
type Files = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// The path of each file, and what it holds before the repair and after it.
const CHANGES: [(&str, Option<&str>, &str); 4] = [
    ("level.dat", Some("old level"), "new level"),
    ("region/r.0.0.mca", Some("old region"), "new region"),
    ("region/r.1.0.mca", None, "restored region"),
    ("DIM7/region/r.0.0.mca", None, "restored dimension"),
];

/// A folder with `world` in it.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(TempDir::new().unwrap());
        for (path, before, _) in CHANGES {
            if let Some(before) = before {
                write(&scene.path("world").join(path), before.as_bytes());
            }
        }
        scene
    }

    fn repaired() -> Self {
        let scene = Self::new();
        scene.apply(undisturbed()).unwrap();
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn files(&self) -> Files {
        let mut files = Files::new();
        let mut folders = vec![self.0.path().to_owned()];
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    files.insert(path.clone(), None);
                    folders.push(path);
                } else if !path.ends_with(".chunkpkt-lock") {
                    // Windows removes that one even after a kill.
                    files.insert(path.clone(), Some(fs::read(path).unwrap()));
                }
            }
        }
        files
    }

    fn reset_to(&self, files: &Files) {
        fs::remove_dir_all(self.0.path()).unwrap();
        for (path, bytes) in files {
            match bytes {
                Some(bytes) => write(path, bytes),
                None => fs::create_dir_all(path).unwrap(),
            }
        }
    }

    fn lock<'a>(&self, hooks: Hooks<'a>) -> Result<WorldLock<'a>, WriteError> {
        let options = WriteOptions { undo_file: Some(self.path("undo.zip")), hooks };
        WorldLock::acquire(&mut Input::open(self.path("world"))?, options)
    }

    /// Plans as `repair` would: only the files that are not mended yet.
    fn apply(&self, hooks: Hooks) -> Result<PathBuf, WriteError> {
        let mut lock = self.lock(hooks)?;
        let patch = lock.patch_folder().to_owned();
        let mut changes = Vec::new();
        for (path, _, contents) in CHANGES {
            write(&patch.join(path), contents.as_bytes());
            let digest = |folder: &Path| Digest::of_file(&folder.join(path)).unwrap();
            let (before, after) = (digest(lock.folder()), digest(&patch));
            if before != after {
                changes.push(FileChange { path: path.into(), before, after });
            }
        }
        lock.apply(&patch, changes)
    }

    fn undo(&self, force: bool, hooks: Hooks) -> Result<Undone, WriteError> {
        let mut options = UndoOptions::default().force(force);
        options.hooks = hooks;
        undo(self.path("undo.zip"), options)
    }

    /// How many of the files are the new ones. Each of the others must be the old one.
    #[track_caller]
    fn new_files(&self) -> usize {
        let mut new = 0;
        for (path, before, after) in CHANGES {
            let now = fs::read_to_string(self.path("world").join(path)).ok();
            if now.as_deref() == Some(after) {
                new += 1;
            } else {
                assert_eq!(now.as_deref(), before, "{path}");
            }
        }
        new
    }

    #[track_caller]
    fn assert_nothing_hidden(&self) {
        let is_hidden = |path: &PathBuf| path.to_string_lossy().contains(".chunkpkt");
        assert_eq!(self.files().into_keys().find(is_hidden), None);
    }

    #[track_caller]
    fn assert_as_at_first(&self) {
        assert_eq!(self.new_files(), 0);
        assert!(!self.path("world/DIM7").exists());
        self.assert_nothing_hidden();
    }

    /// What is on the disk before each step of `job`, which is what a kill then would leave.
    fn states_during<T>(&self, job: impl FnOnce(Hooks) -> Result<T, WriteError>) -> Vec<Files> {
        let mut states = Vec::new();
        job(before_each_write(|| {
            states.push(self.files());
            Ok(())
        }))
        .unwrap();
        states
    }

    /// From this state, both the same call and `undo` must finish the job.
    fn assert_both_ways_out(&self, state: &Files) {
        self.reset_to(state);
        if self.path("undo.zip").exists() {
            self.undo(false, undisturbed()).unwrap();
            self.assert_as_at_first();
            self.reset_to(state);
        } else {
            assert_eq!(self.new_files(), 0);
        }
        self.apply(undisturbed()).unwrap();
        assert_eq!(self.new_files(), CHANGES.len());
        self.assert_nothing_hidden();
        self.undo(false, undisturbed()).unwrap();
        self.assert_as_at_first();
    }
}

/// Writes a file of a server that stopped long ago.
fn write(file: &Path, bytes: &[u8]) {
    fs::create_dir_all(folder_of(file)).unwrap();
    fs::write(file, bytes).unwrap();
    set_time(file, SystemTime::UNIX_EPOCH + Duration::from_secs(1_400_000_000));
}

fn set_time(file: &Path, time: SystemTime) {
    File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

fn undisturbed<'a>() -> Hooks<'a> {
    Hooks { sleep: drop, ..Hooks::default() }
}

fn before_each_write<'a>(act: impl FnMut() -> io::Result<()> + 'a) -> Hooks<'a> {
    Hooks { before_write: Box::new(act), ..undisturbed() }
}

fn at_step<'a>(step: usize, mut act: impl FnMut() -> io::Result<()> + 'a) -> Hooks<'a> {
    let mut steps = 0..;
    before_each_write(move || if steps.next() == Some(step) { act() } else { Ok(()) })
}

fn failing_at<'a>(step: usize) -> Hooks<'a> {
    at_step(step, || Err(io::ErrorKind::StorageFull.into()))
}

fn listening<'a>(listener: impl FnMut(WriteNotice) + 'a) -> Hooks<'a> {
    Hooks { on_notice: Box::new(listener), ..undisturbed() }
}

/// A scene in which a repair was killed just before its last rename.
fn interrupted() -> Scene {
    let scene = Scene::new();
    let states = scene.states_during(|hooks| scene.apply(hooks));
    scene.reset_to(states.last().unwrap());
    assert_eq!(scene.new_files(), CHANGES.len() - 1);
    scene
}

#[test]
fn after_a_kill_or_a_failed_write_at_any_step_the_job_can_be_finished_or_undone() {
    let scene = Scene::new();
    let start = scene.files();
    let mut progress = Vec::new();
    for (step, killed) in scene.states_during(|hooks| scene.apply(hooks)).iter().enumerate() {
        scene.reset_to(killed);
        progress.push(scene.new_files());
        scene.assert_both_ways_out(killed);

        scene.reset_to(&start);
        match scene.apply(failing_at(step)).unwrap_err() {
            WriteError::Unfinished { undo_file, .. } => assert!(undo_file.unwrap().exists()),
            _ => assert_eq!(scene.files(), start),
        }
        scene.assert_both_ways_out(&scene.files());
    }
    progress.dedup();
    assert_eq!(progress, [0, 1, 2, 3]);
}

#[test]
fn a_second_kill_while_the_first_is_rolled_back_leaves_both_ways_out() {
    let scene = interrupted();
    let states = scene.states_during(|hooks| scene.lock(hooks).map(drop));
    scene.assert_as_at_first();
    assert!(states.len() >= 9);
    for killed in &states {
        scene.assert_both_ways_out(killed);
    }
}

#[test]
fn after_a_kill_or_a_failed_write_at_any_step_of_undo_there_are_both_ways_out() {
    let scene = Scene::repaired();
    let start = scene.files();
    let states = scene.states_during(|hooks| scene.undo(false, hooks));
    assert!(states.len() >= 9);
    for (step, killed) in states.iter().enumerate() {
        scene.reset_to(&start);
        scene.undo(false, failing_at(step)).unwrap_err();
        for state in [killed, &scene.files()] {
            scene.reset_to(state);
            if scene.new_files() < CHANGES.len() {
                scene.assert_both_ways_out(state);
            } else {
                scene.undo(false, undisturbed()).unwrap();
                scene.assert_as_at_first();
            }
        }
    }
}

#[test]
fn a_forced_undo_that_is_killed_at_any_step_still_saves_all_that_was_played() {
    let scene = Scene::repaired();
    let played = ["world/region/r.0.0.mca", "world/DIM7/region/r.0.0.mca"].map(|it| scene.path(it));
    played.iter().for_each(|file| write(file, b"played"));
    let refused = scene.undo(false, undisturbed());
    assert!(
        matches!(refused, Err(WriteError::ChangedSinceRepair { files, .. }) if files.len() == 2)
    );
    for killed in scene.states_during(|hooks| scene.undo(true, hooks)) {
        scene.reset_to(&killed);
        let further = scene.undo(true, undisturbed()).unwrap().undo_file.unwrap();
        scene.assert_as_at_first();
        undo(further, UndoOptions::default()).unwrap();
        assert!(played.iter().all(|file| fs::read(file).unwrap() == b"played"));
    }
}

#[test]
fn an_interrupted_run_is_rolled_back_only_if_the_world_has_not_been_used_since() {
    let later = SystemTime::now() + Duration::from_secs(5);
    for used in [None, Some("world/session.lock"), Some("world/region/r.0.0.mca")] {
        let scene = interrupted();
        if let Some(file) = used {
            write(&scene.path(file), b"played");
            set_time(&scene.path(file), later);
        }
        let notices = RefCell::new(Vec::new());
        let outcome = scene.lock(listening(|notice| notices.borrow_mut().push(notice))).map(drop);
        scene.assert_nothing_hidden();
        if used.is_some() {
            assert!(matches!(notices.take()[..], [WriteNotice::NotRolledBack { .. }]));
            assert!(matches!(outcome, Err(WriteError::UndoFileExists(_))));
            assert_eq!(fs::read(scene.path("world/level.dat")).unwrap(), b"new level");
        } else {
            assert_eq!(notices.take(), [WriteNotice::RolledBack { files: 3 }]);
            assert!(outcome.is_ok() && !scene.path("undo.zip").exists());
            scene.assert_as_at_first();
        }
    }
}

#[test]
fn the_input_is_read_anew_after_a_rollback_and_keeps_its_selection() {
    let scene = interrupted();
    let mut input = Input::open(scene.path("world")).unwrap();
    input.select_dimension("0").unwrap();
    assert_eq!(input.dimensions().len(), 1);
    write(&scene.path("world/DIM1/region/r.0.0.mca"), b"the end");
    write(&scene.path("world/region/r.2.0.mca"), b"another");
    write(&scene.path("world/region/r.3.0.mca"), b"and another");
    WorldLock::acquire(&mut input, WriteOptions::default()).unwrap();
    let files = input.dimensions().iter().map(|dimension| dimension.files().count());
    assert_eq!(Vec::from_iter(files), [3]);
}

#[test]
fn a_game_that_writes_at_any_step_before_the_renames_keeps_its_files_and_its_lock() {
    let scene = Scene::new();
    let start = scene.files();
    let renames = CHANGES.len() + 1;
    for step in 0..scene.states_during(|hooks| scene.apply(hooks)).len() - renames {
        for file in ["world/region/r.0.0.mca", "world/session.lock"].map(|it| scene.path(it)) {
            scene.reset_to(&start);
            let outcome = scene.apply(at_step(step, || fs::write(&file, "played")));
            assert!(matches!(outcome, Err(WriteError::Changed(_) | WriteError::Running(_))));
            let mut expected = start.clone();
            expected.insert(file, Some(b"played".into()));
            assert_eq!(scene.files(), expected);
        }
    }
}

#[test]
fn it_waits_out_the_minute_since_a_game_wrote_and_leaves_a_running_world_alone() {
    for name in ["world/level.dat", "world/session.lock"] {
        let scene = Scene::new();
        write(&scene.path("world/session.lock"), &[0; 8]);
        let (file, before) = (scene.path(name), scene.files());
        let waited = Cell::new(Duration::ZERO);
        let clock = |has_server: bool| {
            let (file, waited) = (&file, &waited);
            listening(move |notice| {
                let WriteNotice::Waiting { time, .. } = notice else { panic!("{notice:?}") };
                waited.set(time);
                if has_server {
                    set_time(file, SystemTime::now());
                }
            })
        };
        set_time(&file, SystemTime::now() - Duration::from_secs(20));
        assert!(matches!(scene.apply(clock(true)), Err(WriteError::Running(_))));
        assert!((1..=40).contains(&waited.take().as_secs()) && scene.files() == before);

        set_time(&file, SystemTime::now() - Duration::from_secs(61));
        scene.apply(clock(false)).unwrap();
        let lock = fs::read(scene.path("world/session.lock")).unwrap();
        assert!(lock.len() == 8 && lock != [0; 8]);
        // Both files are now the repair's own, and no sign of a server.
        scene.undo(false, clock(false)).unwrap();
        assert_eq!(waited.get(), Duration::ZERO);
    }
}

#[test]
fn one_run_at_a_time_has_a_world() {
    let scene = Scene::repaired();
    let mut input = Input::open(scene.path("world/region/r.0.0.mca")).unwrap();
    let first = WorldLock::acquire(&mut input, WriteOptions::default()).unwrap();
    assert!(matches!(scene.apply(undisturbed()), Err(WriteError::Busy(_))));
    assert!(matches!(scene.undo(false, undisturbed()), Err(WriteError::Busy(_))));
    assert!(first.patch_folder().is_dir());
    drop(first);
    scene.undo(false, undisturbed()).unwrap();
}

#[test]
fn an_undo_file_is_replaced_only_once_it_has_been_undone() {
    let scene = Scene::repaired();
    assert!(matches!(scene.apply(undisturbed()), Err(WriteError::UndoFileExists(_))));
    scene.undo(false, undisturbed()).unwrap();
    scene.apply(undisturbed()).unwrap();
}

#[test]
#[cfg(unix)]
fn new_files_and_folders_get_the_owner_and_the_mode_of_the_folder_that_they_are_in() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let scene = Scene::new();
    // Only root can give the world away. For any other user the owner stays, and must still match.
    let _ = chown(scene.path("world"), Some(4321), Some(4322));
    fs::set_permissions(scene.path("world"), fs::Permissions::from_mode(0o770)).unwrap();
    scene.apply(undisturbed()).unwrap();
    let world = scene.path("world").metadata().unwrap();
    for (name, mode) in [("DIM7", 0o770), ("DIM7/region", 0o770), (CHANGES[3].0, 0o660)] {
        let made = scene.path("world").join(name).metadata().unwrap();
        assert_eq!((made.uid(), made.gid(), made.mode() & 0o777), (world.uid(), world.gid(), mode));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_keeps_its_access_list_and_gains_none_from_its_folder() {
    const LIST: &str = "system.posix_acl_access";
    // After its version, a list has a tag, the rights and an id for the owner, one more user, the
    // group, the mask and the others.
    let letting_in = |user: u32| {
        let entries = [(1u16, 6u16, !0), (2, 6, user), (4, 4, !0), (16, 6, !0), (32, 0, !0)];
        let entries = entries.map(|(tag, rights, id)| {
            [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
        });
        [&2u32.to_le_bytes()[..], &entries.concat()].concat()
    };
    let scene = Scene::new();
    let (region, level) = (scene.path("world/region/r.0.0.mca"), scene.path("world/level.dat"));
    xattr::set(&region, LIST, &letting_in(4321)).unwrap();
    xattr::set(scene.path("world"), "system.posix_acl_default", &letting_in(4322)).unwrap();
    scene.apply(undisturbed()).unwrap();
    assert_eq!(xattr::get(region, LIST).unwrap(), Some(letting_in(4321)));
    assert_eq!(xattr::get(level, LIST).unwrap(), None);
    assert!(xattr::get(scene.path("world").join(CHANGES[3].0), LIST).unwrap().is_some());
}

#[test]
#[cfg(unix)]
#[cfg_attr(not(target_os = "macos"), ignore = "needs lsof")]
fn lsof_names_another_process_that_has_a_file_open() {
    let scene = Scene::new();
    let (region, level) = (scene.path("world/region/r.0.0.mca"), scene.path("world/level.dat"));
    let mut sleep = std::process::Command::new("sleep");
    let mut game = sleep.arg("60").stdin(File::open(&region).unwrap()).spawn().unwrap();
    let while_running = game::check_with_lsof(&[&level, &region]);
    game.kill().and_then(|()| game.wait()).unwrap();
    let message = while_running.unwrap_err().to_string();
    assert!(message.starts_with(&format!("sleep (process {})", game.id())), "{message}");
    // This process still has the file open, which does not count.
    game::check_with_lsof(&[&level, &region]).unwrap();
}
