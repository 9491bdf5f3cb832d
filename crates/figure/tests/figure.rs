use record::Estimate;
use superlin_figure::{Axis, Colour, Figure, Layer, Point, Style, Tile, WrittenTips};

fn figure(x: Axis, y: Axis, points: &[(f64, f64)]) -> Figure {
    let point = |&(x, y): &(f64, f64)| Point {
        tip: "<tip>".to_owned(),
        ..Point::new(x, Estimate::within(y, y * 0.9, y * 1.1))
    };
    let mut figure = Figure::new("a <b> & \u{1}c", x, y);
    figure.layers = vec![
        Layer::Shade { name: "found".into(), colour: Colour::Highlight, from: 3.0, to: 9.0 },
        Layer::Mark { label: "L2".into(), x: 4.0 },
        Layer::Level { name: "linear".into(), colour: Colour::Grey, y: 2.0 },
        Layer::line("</text>", Colour::Series(0), Style::Measured, points.iter().map(point)),
        Layer::line("law", Colour::Series(1), Style::Dashed, points.iter().map(point)),
    ];
    figure
}

#[test]
fn users_text_stays_text_in_svg() {
    let svg = figure(Axis::log("N"), Axis::linear("S"), &[(1.0, 1.0), (9.0, 3.0)])
        .svg_with_tips(&mut WrittenTips::default());
    assert!(svg.contains("a &lt;b&gt; &amp;  c") && svg.contains("&lt;/text&gt;"));
    assert!(svg.contains("<title>&lt;tip&gt;</title>") && !svg.contains('\u{1}'));
    assert_eq!(svg.matches("</svg>").count(), 1);
}

#[test]
fn degenerate_data_draws_within_the_figure() {
    let odd = [(0.0, f64::NAN), (1.0, f64::INFINITY), (2.0, -1.0), (3.0, 1e300), (4.0, 1e-30)];
    for points in [&[][..], &[(2.0, 2.0)], &[(2.0, 0.0), (2.0, 0.0)], &odd] {
        for axis in [Axis::log(""), Axis::linear("")] {
            let figure = figure(axis.clone(), axis, points);
            let svg = figure.svg();
            let lists = svg.split("points=\"").skip(1).filter_map(|rest| rest.split('"').next());
            let mut numbers = lists.flat_map(|list| list.split([' ', ','])).flat_map(str::parse);
            assert!(numbers.all(|number: i64| (0..=3600).contains(&number)), "{points:?}");
            assert!(figure.png().starts_with(b"\x89PNG"));
        }
    }
}

/// Rows of 100 tiles, each far narrower than a number. `middle` is the ratio of one of each row.
fn map(rows: usize, middle: Option<f64>) -> String {
    let tile = |at: usize| {
        let (from, row) = ((at % 100) as f64, at / 100);
        let ratio = if from == 50.0 { middle } else { Some(1.0) };
        Tile { from, to: from + 1.0, row, ratio, ..Tile::default() }
    };
    let y = Axis::categories("", vec![String::new(); rows]);
    let tiles = (0..rows * 100).map(tile).collect();
    let layers = vec![Layer::HeatMap { name: "E".into(), tiles }];
    Figure { layers, ..Figure::new("map", Axis::linear("N"), y) }.svg()
}

#[test]
fn each_row_of_a_crowded_map_keeps_its_greatest_number() {
    for rows in [1, 7, 20] {
        assert_eq!(map(rows, Some(6.9)).matches("\n6.90\n").count(), rows);
    }
}

#[test]
fn large_gains_differ_plainly_in_colour() {
    // The last rectangle is the one behind the greatest number.
    let colour = |ratio| {
        let svg = map(1, Some(ratio));
        let fill = svg.rsplit_once("<rect").unwrap().1.split_once("fill=\"#").unwrap().1;
        u32::from_str_radix(&fill[..6], 16).unwrap().to_be_bytes()
    };
    for (a, b) in [(2.0, 3.9), (3.9, 6.9), (6.9, 14.0)] {
        let apart = colour(a).into_iter().zip(colour(b)).map(|(a, b)| u32::from(a.abs_diff(b)));
        assert!(apart.sum::<u32>() > 100, "{a} and {b}");
    }
}

#[test]
fn an_unmeasured_tile_is_hatched_and_has_a_key() {
    let (gap, full) = (map(1, None), map(1, Some(1.0)));
    assert!(gap.contains("not measured") && !full.contains("not measured"));
    assert!(gap.matches("<polyline").count() > full.matches("<polyline").count() + 30);
}
