#include "inject/ptx/explain/poles.h"

#include <math.h>

#include "reports/model/float_format.h"

enum {
    MAX_DIVISORS = 3, // each keeps a register busy until the store
    MAX_STEPS = 256
};

// The search back from one store. It passes only values that have one definition, so a register
// that it meets still holds, at the store, what it held when it was used.
typedef struct {
    const Lineages *lineages;
    const Instance *home;
    PoleChecks *pole_checks;
    unsigned steps;
} Search;

// A value as the search meets it.
typedef struct {
    const Instance *instance;
    const Term *term;
    size_t used_at;      // the position of its last use in the store's own function
    ScalarType narrowed; // its type, if it is only moved and narrowed to half from here on
} Visit;

static uint32_t literal_flags(const Term *term, unsigned bytes) {
    uint32_t flags = 0;
    for (FloatFormat format = FORMAT_F64; format <= FORMAT_BF16; format++) {
        double value = format_decode(format, term->number);
        if (term->kind == TERM_NUMBER && format_scalar_bytes(format) == bytes && isinf(value)) {
            flags |= value < 0 ? LINEAGE_NEG_INF_LITERAL : LINEAGE_POS_INF_LITERAL;
        }
    }
    return flags;
}

// Returns the flags of the literal Infs that the instruction passes on unchanged.
static uint32_t infinities_taken(const Lineages *lineages, const Action *action) {
    const Statement *statement = action->statement;
    uint32_t flags = 0;
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        unsigned bytes = opcode_operand_type(statement->opcode, i).bytes;
        for (size_t j = 0; j < operand->terms.count; j++) {
            const Term *term = &operand->terms.items[j];
            uint32_t held = lineage_of(lineages, action->instance, term).flags;
            flags |= held & LINEAGE_VARIABLE ? 0 : held | literal_flags(term, bytes);
        }
    }
    return opcode_is(statement->opcode, "mov selp st cvt or xor")
               ? flags & (LINEAGE_NEG_INF_LITERAL | LINEAGE_POS_INF_LITERAL)
               : 0;
}

// The math library also selects +Inf when a result is too large, but never by a test of equality.
static bool is_pole(uint32_t infinities, uint32_t choice) {
    return (choice & LINEAGE_DATA_DEPENDENT) &&
           ((infinities & LINEAGE_NEG_INF_LITERAL) || (infinities && (choice & LINEAGE_EQUALITY)));
}

static bool selects_inf(const Lineages *lineages, const Action *action) {
    return is_pole(infinities_taken(lineages, action), lineage_of_choice(lineages, action));
}

// A register that starts as Inf, and is overwritten only if a test passes, is chosen by that test
// too.
static bool keeps_inf(const Lineages *lineages, const Definition *last) {
    uint32_t infinities = 0;
    uint32_t choice = 0;
    for (const Definition *each = last; each; each = each->earlier) {
        infinities |= infinities_taken(lineages, each->action);
        choice |= lineage_of_choice(lineages, each->action);
    }
    return is_pole(infinities, choice);
}

// Returns the operand that makes a pole when it is zero, or NULL.
static const Term *divisor_of(const Statement *statement) {
    if (statement->opcode->types[0].kind != SCALAR_FLOAT || statement->operands.count < 2 ||
        !opcode_is(statement->opcode, "div rcp rsqrt lg2")) {
        return NULL;
    }
    const Term *last = statement->operands.items[statement->operands.count - 1].terms.items;
    return last->kind == TERM_NUMBER && last->number ? NULL : last;
}

// Of the math library's functions, only the logarithms select -Inf.
static uint32_t flags_of_selected(uint32_t infinities) {
    return LINEAGE_POLE |
           (infinities & LINEAGE_NEG_INF_LITERAL ? LINEAGE_LOGARITHM : LINEAGE_DIVISION);
}

// The logarithm of a double takes an approximate reciprocal, of a number that is never zero. An
// argument that divides is a count or a temperature, and is not taken to be zero either.
static uint32_t pole_flags(const Lineages *lineages, const Action *action) {
    const Opcode *opcode = action->statement->opcode;
    const Term *divisor = divisor_of(action->statement);
    if (!divisor) {
        return selects_inf(lineages, action) ? flags_of_selected(infinities_taken(lineages, action))
                                             : 0;
    }
    if (opcode_is(opcode, "lg2")) {
        return LINEAGE_POLE | LINEAGE_LOGARITHM;
    }
    bool may_be_zero = (lineage_of(lineages, action->instance, divisor).flags & LINEAGE_VARIABLE) &&
                       !slice_is(opcode->text, "rcp.approx.ftz.f64");
    return LINEAGE_POLE | (may_be_zero ? LINEAGE_DIVISION : 0);
}

static bool takes_nonfinite_literal(const Statement *statement) {
    bool found = false;
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Term *term = statement->operands.items[i].terms.items;
        unsigned bytes = opcode_operand_type(statement->opcode, i).bytes;
        found |= term && term->kind == TERM_NUMBER && !opcode_is(statement->opcode, "and setp") &&
                 kinds_of_literal(term->number, bytes) == KIND_NONFINITE_LITERAL;
    }
    return found;
}

void poles_find(const Lineages *lineages) {
    const Action *actions = lineages->definitions.actions.items;
    for (size_t i = 0; i < lineages->definitions.actions.count; i++) {
        lineage_add_to_results(lineages, &actions[i],
                               (Lineage){0, infinities_taken(lineages, &actions[i])});
    }
    for (size_t i = 0; i < lineages->definitions.actions.count; i++) {
        uint32_t flags =
            pole_flags(lineages, &actions[i]) |
            (opcode_is(actions[i].statement->opcode, "sqrt rsqrt lg2") ? LINEAGE_ROOT : 0) |
            (takes_nonfinite_literal(actions[i].statement) ? LINEAGE_NONFINITE : 0);
        lineage_add_to_results(lineages, &actions[i], (Lineage){0, flags});
    }
    Analysis *analysis = lineages->analysis;
    for (size_t i = 0; i < analysis->tree->symbol_count; i++) {
        if (keeps_inf(lineages, lineages->definitions.registers[i])) {
            uint32_t flags = flags_of_selected(analysis->nodes[i].lineage.flags);
            flow_spread_lineage(&analysis->graph, &analysis->nodes[i], (Lineage){0, flags});
        }
    }
}

static bool add_pole_check(Search *search, Visit visit, ScalarType type, bool is_divisor) {
    const Definition *last =
        definitions_of(&search->lineages->definitions, visit.instance, visit.term);
    if (visit.instance != search->home || !last || last->action->position >= visit.used_at ||
        visit.term->symbol->is_nested || type.kind != SCALAR_FLOAT || type.format > FORMAT_F32 ||
        visit.term->symbol->type.bytes != format_scalar_bytes(type.format)) {
        return false;
    }
    PoleChecks *pole_checks = search->pole_checks;
    size_t divisors = is_divisor;
    for (const PoleCheck *each = pole_checks->items; each < pole_checks->items + pole_checks->count;
         each++) {
        if (each->term->symbol == visit.term->symbol && each->is_divisor == is_divisor) {
            return true;
        }
        divisors += each->is_divisor;
    }
    if (pole_checks->count == MAX_POLE_CHECKS || divisors > MAX_DIVISORS) {
        return false;
    }
    pole_checks->items[pole_checks->count++] = (PoleCheck){visit.term, type.format, is_divisor};
    return true;
}

static ScalarType narrowed_by(const Opcode *opcode, ScalarType later) {
    ScalarType to = opcode_operand_type(opcode, 0);
    if (opcode->role == ROLE_CONVERT && to.kind == SCALAR_FLOAT && to.format == FORMAT_F16) {
        return opcode_operand_type(opcode, 1);
    }
    return opcode_is(opcode, "mov st") ? later : (ScalarType){0};
}

static bool cover(Search *search, Visit visit);

// NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS bounds it
static bool cover_operands(Search *search, const Action *action, Visit visit) {
    const Statement *statement = action->statement;
    visit.instance = action->instance;
    visit.used_at = action->instance == search->home ? action->position : visit.used_at;
    visit.narrowed = narrowed_by(statement->opcode, visit.narrowed);
    const Term *divisor = divisor_of(statement);
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; operand->shape != SHAPE_ADDRESS && j < operand->terms.count; j++) {
            visit.term = &operand->terms.items[j];
            bool is_divisor = divisor && visit.term == divisor;
            bool may_pass_inf = !is_divisor || opcode_is(statement->opcode, "lg2");
            if ((is_divisor && !add_pole_check(search, visit, statement->opcode->types[0], true)) ||
                (may_pass_inf && !cover(search, visit))) {
                return false;
            }
        }
    }
    return true;
}

// Adds a check for every pole that leads to the value. Returns false if that cannot be done.
// NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS bounds it
static bool cover(Search *search, Visit visit) {
    const Lineages *lineages = search->lineages;
    if (!(lineage_of(lineages, visit.instance, visit.term).flags & LINEAGE_POLE) ||
        visit.term->symbol->type.kind == SCALAR_PREDICATE ||
        add_pole_check(search, visit, visit.narrowed, false)) {
        return true;
    }
    const Definition *only = definitions_of(&lineages->definitions, visit.instance, visit.term);
    if (!only || only->earlier || ++search->steps > MAX_STEPS ||
        selects_inf(lineages, only->action)) {
        return false;
    }
    const Action *action = only->action;
    const Opcode *opcode = action->statement->opcode;
    if (opcode->role == ROLE_LOAD) {
        action = definitions_sole_store(&lineages->definitions, action->transfer);
    } else if (opcode->role > ROLE_BITWISE || opcode_is(opcode, "shfl redux mma wmma")) {
        return false;
    }
    return action && !selects_inf(lineages, action) && cover_operands(search, action, visit);
}

bool poles_find_checks(const Lineages *lineages, const Action *store, PoleChecks *pole_checks) {
    Search search = {lineages, store->instance, pole_checks, 0};
    const Argument *value = statement_value(store->statement);
    bool is_covered = !selects_inf(lineages, store);
    pole_checks->count = 0;
    for (size_t i = 0; is_covered && i < value->terms.count; i++) {
        is_covered =
            cover(&search, (Visit){store->instance, &value->terms.items[i], store->position, {0}});
    }
    pole_checks->count = is_covered ? pole_checks->count : 0;
    return is_covered;
}
