//! The recorded operations, each of which uses the results of earlier ones.

use super::interval::Interval;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct Code {
    pub(super) nodes: RefCell<Vec<Node>>,
    known: RefCell<HashMap<Node, usize>>,
    pub(super) intervals: RefCell<HashMap<usize, Interval>>,
    /// The names that are given now start with this.
    scope: Cell<&'static str>,
    /// What the name of each named node starts with.
    pub(super) scopes: RefCell<HashMap<usize, &'static str>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Constant(u64),
    Node(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub form: Form,
    pub operands: Vec<Operand>,
    pub name: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Input(String),
    /// Gives its operand another name.
    Alias,
    Infix(char),
    Call(&'static str),
    /// Gives the second operand where the first compares so with 0, and otherwise the third.
    Choice(&'static str),
    /// Opens a loop, from the first operand and for as many terms as the second.
    Index {
        height: u8,
        /// An outermost loop adds at most this many, nested ones included.
        terms: u32,
    },
    /// Adds its operand up, and closes that loop.
    Total,
    Heading(String),
}

impl Code {
    pub(crate) fn section(&self, heading: &str, scope: &'static str) {
        self.push(Form::Heading(heading.to_owned()), Vec::new());
        self.scope.set(scope);
    }

    /// Finds an equal node, or else adds this one.
    pub(super) fn node(&self, form: Form, operands: Vec<Operand>) -> usize {
        self.intern(Node { form, operands, name: None })
    }

    /// Adds a node that no other stands for.
    pub(super) fn push(&self, form: Form, operands: Vec<Operand>) -> usize {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node { form, operands, name: None });
        nodes.len() - 1
    }

    /// Keeps later nodes from using those from `first` on, whose block has ended.
    pub(super) fn forget_from(&self, first: usize) {
        self.known.borrow_mut().retain(|_, node| *node < first);
    }

    /// Gives a node with the same value under `name`. A name that two scopes give to one
    /// expression belongs to neither.
    pub(super) fn name(&self, at: usize, name: String) -> usize {
        let node = match &self.nodes.borrow()[at] {
            Node { name: Some(own), .. } if *own == name => return at,
            node @ Node { name: None, form, .. }
                if !matches!(form, Form::Index { .. } | Form::Total) =>
            {
                node.clone()
            }
            _ => Node { form: Form::Alias, operands: vec![Operand::Node(at)], name: None },
        };
        let (at, scope) = (self.intern(Node { name: Some(name), ..node }), self.scope.get());
        let mut scopes = self.scopes.borrow_mut();
        let own = scopes.entry(at).or_insert(scope);
        if *own != scope {
            *own = "";
        }
        at
    }

    fn intern(&self, node: Node) -> usize {
        let (mut known, mut nodes) = (self.known.borrow_mut(), self.nodes.borrow_mut());
        *known.entry(node.clone()).or_insert_with(|| {
            nodes.push(node);
            nodes.len() - 1
        })
    }
}
