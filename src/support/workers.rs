//! The one parallel loop: jobs are done on any thread, and their results arrive in order.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// More threads than this only cost memory: reading the files is the limit long before.
const MAX_DEFAULT_THREADS: usize = 16;
const MAX_THREADS: usize = 64;
const DEFAULT_PLACES: usize = 10;
/// How many results per thread may wait for an earlier one.
const RESULTS_AHEAD: usize = 4;

/// How a long job runs. Its result is the same for any number of threads.
///
/// The default has a thread for each core, up to 16, reports no progress, and keeps ten places for
/// each finding.
#[derive(Clone)]
pub struct Workers {
    threads: usize,
    pub(crate) most_places: usize,
    progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
}

impl Default for Workers {
    fn default() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self::new(cores.min(MAX_DEFAULT_THREADS))
    }
}

impl fmt::Debug for Workers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Workers").field("threads", &self.threads).finish_non_exhaustive()
    }
}

impl Workers {
    /// Uses this many threads, kept within 1 to 64.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.clamp(1, MAX_THREADS), most_places: DEFAULT_PLACES, progress: None }
    }

    /// Uses no more than this many threads, but at least one.
    #[cfg(feature = "cli")]
    pub(crate) fn with_at_most(self, threads: usize) -> Self {
        Self { threads: self.threads.min(threads).max(1), ..self }
    }

    /// Keeps this many places for each finding. The others are only counted.
    pub fn with_places(self, most_places: usize) -> Self {
        Self { most_places, ..self }
    }

    /// Calls `progress` now and then with the share of the job that is done, from 0 to 1.
    pub fn with_progress(self, progress: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    pub(crate) fn report(&self, done: f64, total: f64) {
        if let Some(progress) = &self.progress {
            progress((done / total.max(1.0)).min(1.0));
        }
    }

    /// Does each job with a worker from `make_worker`, one per thread, and hands the results to
    /// `sink` on this thread, in order. Memory is bounded, and an error from `sink` stops the work.
    ///
    /// This thread is one of the workers: waking it for each result would cost more than `sink`.
    pub(crate) fn run<J, R: Send, W: FnMut(J) -> R, E>(
        &self,
        jobs: impl Iterator<Item = J> + Send,
        make_worker: impl Fn() -> W + Sync,
        mut sink: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        let queue = &JobQueue {
            jobs: Mutex::new(jobs.fuse().enumerate()),
            state: Mutex::new(State {
                most_open: self.threads * RESULTS_AHEAD,
                open: 0,
                waiting_threads: 0,
                done: BTreeMap::new(),
                has_jobs: true,
                is_stopped: false,
            }),
            changed: Condvar::new(),
        };
        thread::scope(|scope| {
            let _stop = StopOnDrop(queue);
            for _ in 1..self.threads {
                // If the system refuses a thread, the others do its share.
                let _ = thread::Builder::new()
                    .spawn_scoped(scope, || queue.work_until_done(&make_worker));
            }
            let (mut work, mut next) = (make_worker(), 0);
            while let Some(result) = queue.result(next, &mut work) {
                sink(result)?;
                next += 1;
            }
            Ok(())
        })
    }

    /// [`Workers::run`] over batches of a list, with progress. `sink` gets each item's result.
    pub(crate) fn map<T: Sync, R: Send, W: FnMut(&T) -> R, E>(
        &self,
        items: &[T],
        make_worker: impl Fn() -> W + Sync,
        mut sink: impl FnMut(&T, R) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut done = 0;
        let make_worker = || {
            let mut work = make_worker();
            move |batch: &[T]| batch.iter().map(&mut work).collect::<Vec<R>>()
        };
        self.run(items.chunks(16), make_worker, |results| {
            for result in results {
                sink(&items[done], result)?;
                done += 1;
            }
            self.report(done as f64, items.len() as f64);
            Ok(())
        })
    }
}

/// What the threads of one run share.
struct JobQueue<I, R> {
    /// Each with its number.
    jobs: Mutex<I>,
    state: Mutex<State<R>>,
    changed: Condvar,
}

struct State<R> {
    /// How many jobs may be open.
    most_open: usize,
    /// Those that were begun, and whose results have not been handed on.
    open: usize,
    waiting_threads: usize,
    done: BTreeMap<usize, R>,
    has_jobs: bool,
    is_stopped: bool,
}

impl<J, R, I: Iterator<Item = (usize, J)>> JobQueue<I, R> {
    /// The loop of every thread but the caller's.
    fn work_until_done<W: FnMut(J) -> R>(&self, make_worker: impl Fn() -> W) {
        let on_panic = StopOnDrop(self);
        let mut work = make_worker();
        let mut state = lock(&self.state);
        while state.has_jobs && !state.is_stopped {
            state = self.work_or_wait(state, &mut work);
        }
        std::mem::forget(on_panic);
    }

    /// The result of job `number`, working while it is not there. `None` after the last.
    fn result(&self, number: usize, work: &mut impl FnMut(J) -> R) -> Option<R> {
        let mut state = lock(&self.state);
        while !state.is_stopped && (state.has_jobs || state.open > 0) {
            if let Some(result) = state.done.remove(&number) {
                state.open -= 1;
                self.wake_waiting(&state);
                return Some(result);
            }
            state = self.work_or_wait(state, work);
        }
        None
    }

    fn work_or_wait<'l>(
        &'l self,
        mut state: MutexGuard<'l, State<R>>,
        work: &mut impl FnMut(J) -> R,
    ) -> MutexGuard<'l, State<R>> {
        if !state.has_jobs || state.open == state.most_open {
            state.waiting_threads += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting_threads -= 1;
            return state;
        }
        state.open += 1;
        drop(state);
        let job = lock(&self.jobs).next();
        let done = job.map(|(number, job)| (number, work(job)));
        let mut state = lock(&self.state);
        if done.is_none() {
            state.open -= 1;
            state.has_jobs = false;
        }
        state.done.extend(done);
        self.wake_waiting(&state);
        state
    }

    /// Notifying is a system call even if no thread waits.
    fn wake_waiting(&self, state: &State<R>) {
        if state.waiting_threads > 0 {
            self.changed.notify_all();
        }
    }
}

/// Ends the run when it is dropped, so that no thread waits for one that has failed or panicked.
struct StopOnDrop<'l, I, R>(&'l JobQueue<I, R>);

impl<I, R> Drop for StopOnDrop<'_, I, R> {
    fn drop(&mut self) {
        lock(&self.0.state).is_stopped = true;
        self.0.changed.notify_all();
    }
}

/// Locks a mutex, even a poisoned one.
///
/// Another thread's panic cannot leave anything that this crate guards half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn results_arrive_in_order_even_when_the_first_job_ends_last() {
        let (second_is_done, wait_for_second) = mpsc::channel();
        let wait_for_second = Mutex::new(wait_for_second);
        let work = |job: usize| {
            match job {
                0 => lock(&wait_for_second).recv().unwrap(),
                1 => second_is_done.send(()).unwrap(),
                _ => {}
            }
            job
        };
        let mut results = Vec::new();
        let outcome = Workers::new(3).run(
            0..100,
            || work,
            |result| {
                results.push(result);
                Ok::<_, ()>(())
            },
        );
        assert_eq!((outcome, results), (Ok(()), Vec::from_iter(0..100)));
    }

    #[test]
    fn an_error_stops_endless_work_with_few_jobs_begun_ahead() {
        for threads in [1, 4] {
            let begun = AtomicUsize::new(0);
            let work = |job: usize| {
                begun.fetch_add(1, Ordering::Relaxed);
                job
            };
            let sink = |job| if job == 50 { Err("full") } else { Ok(()) };
            assert_eq!(Workers::new(threads).run(0.., || work, sink), Err("full"));
            assert!(begun.into_inner() <= 51 + threads * RESULTS_AHEAD);
        }
    }

    #[test]
    #[should_panic]
    fn a_panic_in_a_job_ends_the_run_instead_of_hanging_it() {
        let _ = Workers::new(4).run(0.., || |job: usize| assert_ne!(job, 20), Ok::<_, ()>);
    }

    #[test]
    fn map_pairs_each_item_with_its_result_and_reports_progress_to_the_end() {
        let shares = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&shares);
        let workers = Workers::new(2).with_progress(move |share| lock(&seen).push(share));
        let (items, mut pairs) = (Vec::from_iter(0..32), Vec::new());
        let outcome = workers.map(
            &items,
            || |item: &i32| 2 * item,
            |&item, result| {
                pairs.push((item, result));
                Ok::<_, ()>(())
            },
        );
        assert_eq!(outcome, Ok(()));
        assert_eq!(pairs, Vec::from_iter((0..32).map(|item| (item, 2 * item))));
        assert_eq!(*lock(&shares), [0.5, 1.0]);
    }
}
