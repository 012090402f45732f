//! Kernels that search a grid or a graph.

use super::workload::{Workload, integer, random_words, scaled, zeros};
use crate::Argument;

pub fn pf(scale: f64) -> Workload {
    const ROWS: usize = 16;
    const GROUP: usize = 256;
    let n = scaled(4 << 20, scale, 1);
    let grid = random_words(ROWS * n, 1, |word| word % 10);
    let cheapest = grid.chunks(n).fold(vec![0; n], |above, row| {
        let best =
            |at: usize| above[at].min(above[at.saturating_sub(1)]).min(above[(at + 1).min(n - 1)]);
        row.iter().enumerate().map(|(at, cost)| cost + best(at)).collect()
    });
    let items = n.div_ceil(GROUP - 2 * ROWS) * GROUP;
    Workload::new(items, GROUP, vec![Argument::Buffer(grid), zeros(n), integer(n)]).expect_integers(
        1,
        1,
        move |_, column| cheapest[column],
    )
}

/// The workload is that step of a search at which a random graph's frontier is widest.
pub fn bfs(scale: f64) -> Workload {
    const UNVISITED: u32 = u32::MAX;
    let n = scaled(2 << 20, scale, 1);
    let mut first_edge = vec![0];
    for degree in random_words(n, 1, |word| 2 + word % 5) {
        first_edge.push(first_edge[first_edge.len() - 1] + degree);
    }
    let edges = random_words(first_edge[n] as usize, 2, |word| word % n as u32);

    let mut depth = vec![UNVISITED; n];
    let (mut frontier, mut level) = (vec![0], 0);
    let reached = loop {
        frontier.iter().for_each(|&node| depth[node] = level);
        let mut reached = vec![0; n];
        for &node in &frontier {
            for &next in &edges[first_edge[node] as usize..first_edge[node + 1] as usize] {
                reached[next as usize] = u32::from(depth[next as usize] == UNVISITED);
            }
        }
        let next: Vec<usize> = (0..n).filter(|&node| reached[node] == 1).collect();
        if next.len() < frontier.len() {
            break reached;
        }
        (frontier, level) = (next, level + 1);
    };
    let mut arguments = Vec::from([first_edge, edges, depth].map(Argument::Buffer));
    arguments.extend([zeros(n), Argument::Scalar(level), integer(n)]);
    Workload::new(n, 256, arguments).expect_integers(3, 1, move |_, node| reached[node])
}
