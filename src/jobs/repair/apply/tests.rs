//! Applying and undoing, with a failure or a kill at every step.

use std::collections::BTreeMap;

use tempfile::TempDir;

use super::*;

type Files = BTreeMap<String, Vec<u8>>;

/// The path of each file, and what it holds before the repair and after it.
const CHANGES: [(&str, Option<&str>, &str); 3] = [
    ("level.dat", Some("old level"), "new level"),
    ("region/r.0.0.mca", Some("old region"), "new region"),
    ("region/r.1.0.mca", None, "restored region"),
];

/// A folder with `world` and `patch` in it.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let mut files = Files::new();
        for (path, before, after) in CHANGES {
            files.extend(before.map(|before| (format!("world/{path}"), before.into())));
            files.insert(format!("patch/{path}"), after.into());
        }
        Self::with(&files)
    }

    fn with(files: &Files) -> Self {
        let scene = Self(TempDir::new().unwrap());
        for (name, bytes) in files {
            fs::create_dir_all(folder_of(&scene.path(name))).unwrap();
            fs::write(scene.path(name), bytes).unwrap();
        }
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn files(&self) -> Files {
        let mut files = Files::new();
        let mut folders = vec![self.path("")];
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    let name = path.strip_prefix(self.0.path()).unwrap().to_string_lossy();
                    files.insert(name.replace('\\', "/"), fs::read(&path).unwrap());
                }
            }
        }
        files
    }

    /// Plans as `repair` would: only the files that are not mended yet.
    fn apply(&self, hooks: &mut impl ApplyHooks) -> Result<(), ApplyError> {
        let mut changes = Vec::new();
        for (path, ..) in CHANGES {
            let digest = |folder| Digest::of_file(&self.path(folder).join(path)).unwrap();
            let before = digest("world");
            let after = digest("patch");
            if before != after {
                changes.push(FileChange { path: path.into(), before, after });
            }
        }
        let record = UndoRecord::new(&self.path("world"), vec![String::new()], changes);
        apply(&self.path("world"), &record, &self.path("patch"), &self.path("undo.zip"), hooks)
    }

    fn undo(&self, name: &str, hooks: &mut impl ApplyHooks) -> Result<(), ApplyError> {
        let file = UndoFile::open(&self.path(name)).unwrap();
        let plan = plan_undo(&self.path("world"), &file.record)?;
        undo(&self.path("world"), file, &plan, &self.path("redo.zip"), hooks)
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
    fn assert_no_hidden_files(&self) {
        assert!(
            self.files().keys().all(|name| !name.ends_with(".tmp")),
            "{:?}",
            self.files().keys()
        );
    }
}

/// Never waits, and calls a function before each write.
struct Before<F>(F);

impl<F: FnMut() -> io::Result<()>> ApplyHooks for Before<F> {
    fn wait(&mut self, _: &Path, _: Duration) {}

    fn before_write(&mut self) -> io::Result<()> {
        (self.0)()
    }
}

fn undisturbed() -> impl ApplyHooks {
    Before(|| Ok(()))
}

fn failing_at(step: usize) -> impl ApplyHooks {
    let mut steps = 0..;
    Before(
        move || {
            if steps.next() == Some(step) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
        },
    )
}

/// What is on the disk before each step, which is what a kill at that moment would leave.
fn states_during(
    scene: &Scene,
    job: impl FnOnce(&mut Before<&mut dyn FnMut() -> io::Result<()>>),
) -> Vec<Files> {
    let mut states = Vec::new();
    job(&mut Before(&mut || {
        states.push(scene.files());
        Ok(())
    }));
    states
}

/// From this state, both the same command and `undo` must finish the job.
fn assert_both_ways_out(state: &Files) {
    let scene = Scene::with(state);
    let has_undo_file = scene.path("undo.zip").exists();
    assert!(has_undo_file || scene.new_files() == 0);
    if has_undo_file {
        scene.undo("undo.zip", &mut undisturbed()).unwrap();
        assert_eq!(scene.new_files(), 0);
        scene.assert_no_hidden_files();
    }
    let scene = Scene::with(state);
    scene.apply(&mut undisturbed()).unwrap();
    assert_eq!(scene.new_files(), 3);
    scene.assert_no_hidden_files();
    scene.undo("undo.zip", &mut undisturbed()).unwrap();
    assert_eq!(scene.new_files(), 0);
}

#[test]
fn after_a_kill_or_a_failed_write_at_any_step_the_job_can_be_finished_or_undone() {
    let scene = Scene::new();
    let states = states_during(&scene, |hooks| scene.apply(hooks).unwrap());
    let mut progress = Vec::from_iter(states.iter().map(|state| Scene::with(state).new_files()));
    progress.dedup();
    assert_eq!(progress, [0, 1, 2]);
    for (step, killed) in states.iter().enumerate() {
        assert_both_ways_out(killed);

        let scene = Scene::new();
        let error = scene.apply(&mut failing_at(step)).unwrap_err();
        assert!(matches!(error, ApplyError::Unfinished { .. }) || scene.new_files() == 0);
        scene.assert_no_hidden_files();
        assert_both_ways_out(&scene.files());
    }
}

#[test]
fn after_a_kill_or_a_failed_write_at_any_step_of_undo_it_can_be_run_again() {
    let scene = Scene::new();
    scene.apply(&mut undisturbed()).unwrap();

    let states = states_during(&scene, |hooks| scene.undo("undo.zip", hooks).unwrap());
    assert!(states.len() >= 9);
    for (step, killed) in states.iter().enumerate() {
        let failed = Scene::new();
        failed.apply(&mut undisturbed()).unwrap();
        failed.undo("undo.zip", &mut failing_at(step)).unwrap_err();
        for scene in [Scene::with(killed), failed] {
            scene.new_files();
            scene.undo("undo.zip", &mut undisturbed()).unwrap();
            assert_eq!(scene.new_files(), 0);
            scene.assert_no_hidden_files();
        }
    }
}

#[test]
fn a_file_that_is_saved_at_any_step_before_the_renames_is_not_replaced() {
    let scene = Scene::new();
    let steps = states_during(&scene, |hooks| scene.apply(hooks).unwrap()).len();
    for step in 0..steps - CHANGES.len() {
        let scene = Scene::new();
        let mut steps = 0..;
        let region = scene.path("world/region/r.0.0.mca");
        let outcome = scene.apply(&mut Before(|| {
            if steps.next() == Some(step) { fs::write(&region, "played") } else { Ok(()) }
        }));
        assert!(outcome.is_err() && !scene.path("undo.zip").exists());
        assert_eq!(fs::read(&region).unwrap(), b"played");
        assert_eq!(fs::read(scene.path("world/level.dat")).unwrap(), b"old level");
    }
}

/// Adds up the waits, and saves `level.dat` during them if a server is running.
#[derive(Default)]
struct Clock {
    has_server: bool,
    waited: Duration,
}

impl ApplyHooks for Clock {
    fn wait(&mut self, level_dat: &Path, time: Duration) {
        self.waited += time;
        if self.has_server {
            set_age(level_dat, 0);
        }
    }
}

fn set_age(file: &Path, seconds: u64) {
    let time = SystemTime::now() - Duration::from_secs(seconds);
    File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

#[test]
fn it_waits_out_the_minute_since_the_last_save_and_leaves_a_running_world_alone() {
    let scene = Scene::new();
    set_age(&scene.path("world/level.dat"), 20);
    let before = scene.files();
    let mut clock = Clock { has_server: true, ..Clock::default() };
    assert!(matches!(scene.apply(&mut clock), Err(ApplyError::Running(_))));
    assert!((1..=40).contains(&clock.waited.as_secs()) && scene.files() == before);

    set_age(&scene.path("world/level.dat"), 61);
    let mut clock = Clock::default();
    scene.apply(&mut clock).unwrap();
    assert_eq!(fs::read(scene.path("world/session.lock")).unwrap().len(), 8);
    // The new level.dat is the repair's own, and no sign of a server.
    scene.undo("undo.zip", &mut clock).unwrap();
    assert_eq!(clock.waited, Duration::ZERO);
}

#[test]
fn undoing_what_has_been_played_since_saves_that_first() {
    let scene = Scene::new();
    scene.apply(&mut undisturbed()).unwrap();
    fs::write(scene.path("world/region/r.1.0.mca"), "played").unwrap();
    scene.undo("undo.zip", &mut undisturbed()).unwrap();
    assert_eq!(scene.new_files(), 0);
    scene.undo("redo.zip", &mut undisturbed()).unwrap();
    assert_eq!(fs::read(scene.path("world/region/r.1.0.mca")).unwrap(), b"played");
}

#[test]
fn the_undo_file_of_another_repair_is_not_reused() {
    let scene = Scene::new();
    scene.apply(&mut undisturbed()).unwrap();
    fs::write(scene.path("patch/level.dat"), "newer level").unwrap();
    assert!(matches!(scene.apply(&mut undisturbed()), Err(ApplyError::UndoFileExists(_))));
    assert_eq!(scene.new_files(), 3);
}
