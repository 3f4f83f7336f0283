//! The integration tests: one binary, and a module for each topic.

#[path = "../../fixtures/generator/demo.rs"]
mod demo;
#[path = "../fuzz/exercise.rs"]
mod exercise;
#[path = "../../fixtures/generator/join.rs"]
mod join;
#[path = "../../fixtures/generator/robbed.rs"]
mod robbed;
#[path = "../../fixtures/generator/sick.rs"]
mod sick;
mod support;

mod audit;
mod captures;
mod compare;
mod connections;
mod corpus;
mod diff;
mod docs;
mod doctor;
mod dumps;
mod find;
mod golden;
mod handlers;
mod inspect;
mod latches;
mod library;
mod model;
mod mods;
mod mutations;
mod output;
mod packets;
mod positions;
mod reading;
mod released;
mod repair;
mod search;
mod snapshots;
mod streams;
mod structure;
mod traffic;
mod worlds;
mod zips;
