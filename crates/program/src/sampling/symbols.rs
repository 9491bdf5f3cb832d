//! From a place in a file to the function there.

use std::{
    collections::HashMap,
    fs::File,
    ops::Range,
    path::{Path, PathBuf},
};

use object::{Object as _, ObjectSegment, ObjectSymbol, SymbolKind};

use super::names::{MESSAGING_OBJECTS, THREADING_OBJECTS, WAITS, readable};

/// What a thread is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    /// A position in [`Symbols::names`].
    Function(usize),
    Spinning,
    Messaging,
}

/// For one execution, since a set-up may build the program anew before the next.
pub struct Symbols {
    /// The program's name in reports. No other file of the user's is named.
    program: String,
    objects: HashMap<PathBuf, Object>,
    pub names: Vec<String>,
    positions: HashMap<String, usize>,
}

#[derive(Default)]
struct Object {
    /// Ranges of the file, with the address of each start.
    segments: Vec<(Range<u64>, u64)>,
    /// By address.
    functions: Vec<(Range<u64>, String)>,
    /// By position in `functions`.
    known: HashMap<Option<usize>, Activity>,
}

impl Object {
    fn read(path: &Path) -> Option<Self> {
        // SAFETY: it is only read, and the kernel keeps others from writing to a running program.
        let bytes = unsafe { memmap2::Mmap::map(&File::open(path).ok()?) }.ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let segments = file.segments().map(|segment| {
            let (start, length) = segment.file_range();
            (start..start + length, segment.address())
        });
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let code = symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
        let mut functions = Vec::from_iter(code.filter_map(|symbol| {
            Some((
                symbol.address()..symbol.address() + symbol.size(),
                symbol.name().ok()?.to_owned(),
            ))
        }));
        functions.sort_by_key(|(addresses, name)| (addresses.start, name.len()));
        functions.dedup_by_key(|(addresses, _)| addresses.start);
        Some(Self { segments: segments.collect(), functions, known: HashMap::new() })
    }

    fn function_at(&self, offset: u64) -> Option<usize> {
        let (range, start) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        let address = start + offset - range.start;
        let at = self
            .functions
            .partition_point(|(addresses, _)| addresses.start <= address)
            .checked_sub(1)?;
        self.functions[at].0.contains(&address).then_some(at)
    }

    /// An outlined body without a name follows its function.
    fn name(&self, at: usize) -> Option<String> {
        self.functions[..=at]
            .iter()
            .rev()
            .map(|(_, symbol)| readable(symbol))
            .find(|name| !name.is_empty())
    }
}

impl Symbols {
    pub fn new(program: &str) -> Self {
        Self {
            program: program.to_owned(),
            objects: HashMap::new(),
            names: Vec::new(),
            positions: HashMap::new(),
        }
    }

    pub fn activity(&mut self, path: &Path, offset: u64) -> Activity {
        if !self.objects.contains_key(path) {
            self.objects.insert(path.to_owned(), Object::read(path).unwrap_or_default());
        }
        let object = &self.objects[path];
        let function = object.function_at(offset);
        if let Some(known) = object.known.get(&function) {
            return *known;
        }
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let activity = match function.and_then(|at| object.name(at)) {
            _ if MESSAGING_OBJECTS.is_match(&file) => Activity::Messaging,
            _ if THREADING_OBJECTS.is_match(&file) => Activity::Spinning,
            Some(name) if WAITS.is_match(&name) => Activity::Spinning,
            Some(name) => self.named(name),
            None if file == self.program
                || ["/usr", "/lib", "/lib64"].iter().any(|folder| path.starts_with(folder)) =>
            {
                self.named(format!("[{file}]"))
            }
            None if file == "[vdso]" => self.named(file.into_owned()),
            None if path.is_file() => self.named("[a file without symbols]".to_owned()),
            None => self.named("[code without a file]".to_owned()),
        };
        self.objects.entry(path.to_owned()).or_default().known.insert(function, activity);
        activity
    }

    pub fn named(&mut self, name: String) -> Activity {
        Activity::Function(*self.positions.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        }))
    }
}
