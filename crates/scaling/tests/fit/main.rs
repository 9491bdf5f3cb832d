mod accuracy;
mod boundaries;
mod decisions;
mod inputs;
mod labels;
mod models;
mod real_shapes;
mod table;
