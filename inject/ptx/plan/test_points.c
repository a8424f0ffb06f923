#include "inject/ptx/plan/test_points.h"

enum {
    MAX_SHARED_TEST_TERMS = 8, // each stays in a register until the test
    MAX_SHARED_TEST_GAP = 8
};

static const char PRODUCTS[] = "mul div rcp sqrt rsqrt ex2 lg2";

typedef struct {
    bool is_product; // or a copy of one
    bool is_added;
    size_t root;    // the symbol that holds the product itself
    size_t defined; // the statement after the product's, once it has been passed
} Product;

static bool leaves_block(const Statement *statement) {
    return statement->kind == STATEMENT_INSTRUCTION && statement->opcode->role >= ROLE_BRANCH;
}

// An explicit rounding forbids fusing. The approximate functions may end in a multiplication.
static bool is_fusable(const Opcode *opcode, const char *stems) {
    return opcode->types[0].kind == SCALAR_FLOAT && opcode_is(opcode, stems) &&
           !opcode_has(opcode, "rn rz rm rp");
}

static const Symbol *first_symbol(const Argument *operand) {
    return operand && operand->terms.count ? operand->terms.items->symbol : NULL;
}

static Product *product_in(Product *products, const Argument *operand, size_t term) {
    const Symbol *symbol = operand->terms.items[term].symbol;
    return symbol && products[symbol->index].is_product ? &products[products[symbol->index].root]
                                                        : NULL;
}

static void find_products(const Statement *statement, Product *products) {
    const Opcode *opcode = statement->opcode;
    const Symbol *symbol = first_symbol(statement_result(statement));
    if (!symbol) {
        return;
    }
    Product *made = &products[symbol->index];
    if (is_fusable(opcode, PRODUCTS)) {
        made->is_product = true;
        made->root = symbol->index;
    }
    for (size_t i = 1; i < statement->operands.count && opcode->role != ROLE_CALL; i++) {
        Product *used = product_in(products, &statement->operands.items[i], 0);
        if (used && is_fusable(opcode, "add sub")) {
            used->is_added = true;
        } else if (used && opcode_is(opcode, "mov neg abs") && !made->is_product) {
            *made = (Product){.is_product = true, .root = used->root};
        }
    }
}

// Returns the first statement of the sequence that ends at this one and that no branch may split.
static size_t unsplittable_from(const Statement *statement, size_t at, Product *products) {
    size_t from = at;
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; j < operand->terms.count; j++) {
            const Product *used = product_in(products, operand, j);
            if (used && used->is_added && used->defined < from + 1) {
                from = used->defined ? used->defined - 1 : 0;
            }
        }
    }
    const Argument *result = statement_result(statement);
    if (result && result->terms.count && result->terms.items->symbol) {
        products[result->terms.items->symbol->index].defined = at + 1;
    }
    return from;
}

static bool moves_parameter(const Statement *statement, Role role) {
    return statement_has_role(statement, role) && statement->opcode->area == AREA_PARAM;
}

// Returns, for each statement, the start of the unsplittable sequence that ends there.
static size_t *find_runs(Job *job, const Function *function) {
    const Statement *statements = function->statements.items;
    size_t count = function->statements.count;
    Product *products = JOB_NEW(job, Product, function->symbols.count);
    for (size_t at = 0; at < count; at++) {
        if (statements[at].kind == STATEMENT_INSTRUCTION) {
            find_products(&statements[at], products);
        }
    }
    size_t *runs = JOB_NEW(job, size_t, count);
    size_t call_start = SIZE_MAX; // nothing may come between a call and its parameters either
    for (size_t at = 0; at < count; at++) {
        const Statement *statement = &statements[at];
        runs[at] = unsplittable_from(statement, at, products);
        if (moves_parameter(statement, ROLE_STORE) || statement_has_role(statement, ROLE_CALL)) {
            call_start = call_start < at ? call_start : at;
        } else if (statement->kind == STATEMENT_INSTRUCTION &&
                   !moves_parameter(statement, ROLE_LOAD)) {
            call_start = SIZE_MAX;
        }
        runs[at] = call_start < runs[at] ? call_start : runs[at];
    }
    return runs;
}

// For each statement, the first point after it at which a branch is safe.
static size_t *find_safe_points(Job *job, const Function *function) {
    size_t count = function->statements.count;
    const size_t *runs = find_runs(job, function);
    size_t *points = JOB_NEW(job, size_t, count);
    size_t safe = count;
    size_t open_from = SIZE_MAX; // the earliest start of the runs that end later in this block
    for (size_t at = count; at-- > 0;) {
        points[at] = safe;
        const Statement *statement = &function->statements.items[at];
        if (function_jumps_to(function, statement) || leaves_block(statement)) {
            open_from = SIZE_MAX;
        } else if (runs[at] < open_from) {
            open_from = runs[at];
        }
        safe = open_from >= at ? at : safe;
    }
    return points;
}

// Stores to one output that follow closely share a test, unless a fault could come between them.
size_t *test_points_choose(Job *job, const Function *function, Probe *const *probes) {
    size_t *points = find_safe_points(job, function);
    size_t later = 0; // the store whose test can be shared, if `terms` is not 0
    size_t terms = 0;
    for (size_t at = function->statements.count; at-- > 0;) {
        const Statement *statement = &function->statements.items[at];
        if (probes[at] && probes[at]->is_store) {
            size_t own = statement_value(statement)->terms.count;
            if (terms && terms + own <= MAX_SHARED_TEST_TERMS &&
                later - at <= MAX_SHARED_TEST_GAP &&
                probes[later]->operand == probes[at]->operand) {
                points[at] = points[later];
                terms += own;
            } else {
                terms = own;
            }
            later = at;
        } else if (function_jumps_to(function, statement) || leaves_block(statement) ||
                   statement_accesses_memory(statement) ||
                   statement_has_role(statement, ROLE_CALL)) {
            terms = 0;
        }
    }
    return points;
}

// Returns the register in which a statement leaves a product, or NULL. `set_at` is nonzero for the
// registers that hold one.
static const Symbol *receives_product(const Statement *statement, const size_t *set_at) {
    bool is_copy = opcode_is(statement->opcode, "mov neg abs") && statement->operands.count == 2;
    const Symbol *copied = is_copy ? first_symbol(&statement->operands.items[1]) : NULL;
    bool is_product = is_fusable(statement->opcode, PRODUCTS) || (copied && set_at[copied->index]);
    return is_product ? first_symbol(statement_result(statement)) : NULL;
}

// `set_at` is scratch space, indexed by symbol. Entries left by earlier loops are at most `begin`.
static bool carries_product(const Function *function, size_t begin, size_t end, size_t *set_at) {
    const Statement *statements = function->statements.items;
    for (size_t at = begin; at < end; at++) {
        const Symbol *symbol = statements[at].kind == STATEMENT_INSTRUCTION
                                   ? receives_product(&statements[at], set_at)
                                   : NULL;
        if (symbol && set_at[symbol->index] <= begin) {
            set_at[symbol->index] = at + 1;
        }
    }
    for (size_t at = begin; at < end; at++) {
        const Statement *add = &statements[at];
        bool is_add = add->kind == STATEMENT_INSTRUCTION && is_fusable(add->opcode, "add sub");
        for (size_t i = 1; is_add && i < add->operands.count; i++) {
            const Symbol *symbol = first_symbol(&add->operands.items[i]);
            if (symbol && set_at[symbol->index] > at) {
                return true;
            }
        }
    }
    return false;
}

bool test_points_meet_carried_product(Job *job, const CallTree *tree, const bool *is_changed,
                                      const bool *in_loop) {
    for (size_t i = 0; i < tree->instances.count; i++) {
        const Function *function = tree->instances.items[i]->function;
        size_t first = tree->instances.items[i]->first_statement;
        size_t *set_at = JOB_NEW(job, size_t, function->symbols.count);
        for (size_t begin = 0, end = 0; begin < function->statements.count; begin = ++end) {
            bool has_probe = false;
            for (; end < function->statements.count && in_loop[first + end]; end++) {
                has_probe |= is_changed[first + end];
            }
            if (has_probe && carries_product(function, begin, end, set_at)) {
                return true;
            }
        }
    }
    return false;
}
