// A spreadsheet that parses its formulas into closures, and recalculates the cells that an edit reaches.
// A formula names only cells of the few rows above its own, so there are no cycles.

const COLUMNS = 'ABCDEFGHIJKLMNOPQRST';
// Products of numbers below this are exact.
const MODULUS = 1000003;
const OPERATIONS = {
    '+': (a, b) => (a + b) % MODULUS,
    '-': (a, b) => (a + MODULUS - b) % MODULUS,
    '*': (a, b) => (a * b) % MODULUS,
};

function dice(seed) {
    let state = 1 + (seed % 2147483646);
    return (bound) => {
        state = (state * 48271) % 2147483647;
        return state % bound;
    };
}

// A random formula in postfix order, which the audit evaluates without the parser.
function invent(below, row, depth) {
    if (depth > 0 && below(4) > 0) {
        return invent(below, row, depth - 1).concat(invent(below, row, depth - 1), '+-*'[below(3)]);
    }
    if (row === 0 || below(4) === 0) return [below(1000)];
    return [COLUMNS[below(COLUMNS.length)] + (row - 1 - below(Math.min(row, 5)))];
}

function fold(postfix, operand, operation) {
    const stack = [];
    postfix.forEach((word) => {
        if (word in OPERATIONS) {
            let right = stack.pop();
            stack.push(operation(word, stack.pop(), right));
        } else {
            stack.push(operand(word));
        }
    });
    return stack[0];
}

function Sheet() {
    this.cells = new Map();
}

// Turns a formula with all its brackets into a closure, and adds the cells that it reads to `inputs`.
Sheet.prototype.parse = function (tokens, inputs) {
    const token = tokens.shift();
    if (token === '(') {
        let left = this.parse(tokens, inputs);
        let operation = OPERATIONS[tokens.shift()];
        let right = this.parse(tokens, inputs);
        tokens.shift();
        return () => operation(left(), right());
    }
    const cell = this.cells.get(token);
    if (cell === undefined) return constant(Number(token));
    inputs.push(cell);
    return reference(cell);
};

function constant(value) {
    return () => value;
}

function reference(cell) {
    return () => cell.value;
}

Sheet.prototype.enter = function (name, text) {
    if (!this.cells.has(name)) this.cells.set(name, { name: name, inputs: [], readers: [], value: 0 });
    const cell = this.cells.get(name);
    cell.inputs.forEach((input) => input.readers.splice(input.readers.indexOf(cell), 1));
    cell.inputs = [];
    cell.formula = this.parse(text.match(/[A-Z]?\d+|\S/g), cell.inputs);
    cell.inputs.forEach((input) => input.readers.push(cell));
    cell.isStale = true;
};

// A map keeps the order of insertion, so each cell comes after all that it reads.
Sheet.prototype.recalculate = function () {
    this.cells.forEach((cell) => {
        if (!cell.isStale) return;
        const value = cell.formula();
        if (value !== cell.value) cell.readers.forEach((reader) => (reader.isStale = true));
        cell.value = value;
        cell.isStale = false;
    });
};

function audit(sheet, formulas) {
    const values = new Map();
    const operand = (word) => (typeof word === 'number' ? word : values.get(word));
    formulas.forEach((postfix, name) => {
        values.set(name, fold(postfix, operand, (sign, a, b) => OPERATIONS[sign](a, b)));
        if (values.get(name) !== sheet.cells.get(name).value) throw new Error(name + ' has the wrong value');
    });
}

// Fills a sheet, edits it in rounds, and returns its last row after each round, as JSON.
function main(seed, rows, rounds) {
    const below = dice(seed);
    const sheet = new Sheet();
    const formulas = new Map();
    const edit = (column, row) => {
        const postfix = invent(below, row, 2);
        formulas.set(column + row, postfix);
        sheet.enter(column + row, fold(postfix, String, (sign, a, b) => ['(', a, sign, b, ')'].join(' ')));
    };
    const columns = COLUMNS.split('');
    for (let row = 0; row < rows; row++) {
        for (let column of columns) edit(column, row);
    }
    const lastRows = [];
    for (let round = 0; round < rounds; round++) {
        for (let left = 4 * rows; left > 0; left--) edit(columns[below(columns.length)], below(rows));
        sheet.recalculate();
        audit(sheet, formulas);
        lastRows.push(columns.map((column) => sheet.cells.get(column + (rows - 1)).value));
    }
    return JSON.stringify(lastRows);
}
