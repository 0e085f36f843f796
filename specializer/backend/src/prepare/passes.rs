//! Runs passes over a module.
//!
//! Passes over single functions wait until the whole module is wanted. Each function then goes through all of
//! them while it is in the cache, which a large module is not.

use millsim_members::Member;
use millsim_module::{Function, Module, genasm};
use rayon::prelude::*;

use super::guards;
use crate::emulate;
use crate::improve::inline::{self, Round};
use crate::options::{Options, Pass, Transformation};

type Step<'a> = Box<dyn Fn(&mut Function) + Sync + 'a>;

pub struct Passes<'a> {
    module: Module,
    waiting: Vec<Step<'a>>,
    member: &'a Member,
    options: &'a Options,
    dump: Option<String>,
}

impl<'a> Passes<'a> {
    pub fn new(module: Module, member: &'a Member, options: &'a Options) -> Self {
        Self { module, waiting: Vec::new(), member, options, dump: None }
    }

    /// The module after every pass so far.
    pub fn module(&mut self) -> &mut Module {
        let steps = std::mem::take(&mut self.waiting);
        if !steps.is_empty() {
            let functions: Vec<&mut Function> = self.module.functions_mut().collect();
            functions.into_par_iter().for_each(|function| steps.iter().for_each(|step| step(function)));
        }
        &mut self.module
    }

    pub fn symbol_count(&self) -> usize {
        self.module.symbols.len()
    }

    /// Gives the dump too, if the options ask for one of these passes.
    pub fn finish(mut self) -> (Module, Option<String>) {
        self.module();
        (self.module, self.dump)
    }

    pub fn each_function(&mut self, pass: impl Fn(&mut Function) + Sync + 'a) {
        self.waiting.push(Box::new(pass));
    }

    pub fn inline(&mut self, round: Round, tidy: impl Fn(&mut Function) + Sync + Send) {
        let Self { member, options, .. } = *self;
        if options.allows(Transformation::Inline) {
            inline::run(self.module(), member, options, round, tidy);
        }
    }

    /// Runs a pass unless it is turned off, and tidies each function that it says it has changed.
    pub fn improve(
        &mut self,
        transformation: Transformation,
        pass: impl Fn(&mut Function) -> bool + Sync + 'a,
    ) {
        self.repeat(transformation, 1, pass);
    }

    /// The same up to so many times, for as long as the pass finds something to do.
    pub fn repeat(
        &mut self,
        transformation: Transformation,
        rounds: usize,
        pass: impl Fn(&mut Function) -> bool + Sync + 'a,
    ) {
        let member = self.member;
        if self.options.allows(transformation) {
            self.each_function(move |function| {
                for _ in 0..rounds {
                    if !pass(function) {
                        break;
                    }
                    emulate::tidy(function, member);
                }
            });
        }
    }

    /// The last step before selection. It may part a window from its call, which no other pass could follow.
    pub fn expand_guards(&mut self) {
        let member = self.member;
        self.each_function(move |function| guards::expand(function, member));
    }

    pub fn done(&mut self, pass: Pass) {
        if self.options.dump_after == Some(pass) {
            self.dump = Some(genasm::print(self.module()));
        }
    }
}
