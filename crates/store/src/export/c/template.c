/* A model on sparse grids, written by `opticom export`. It is C99 and C++11, with constant tables, no heap and no
 * recursion. Compile it without -ffast-math, since NaN marks a missing value. Of the maths library, a log link and classes
 * need the exponential, and intervals the square root too. With -ffunction-sections, -fdata-sections and the linker's
 * --gc-sections, whatever is not called takes no room.
 *
 * x holds the inputs in the order of opticom_input_names: NaN for a missing value, seconds since 1970 for a time,
 * and for a label the number that opticom_label gives. */

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

@SIZES@
#ifdef __cplusplus
extern "C" {
#define opticom_ZEROS = {}
#else
#define opticom_ZEROS
#endif

extern const int opticom_input_count;
extern const char *const opticom_input_names[];
/* The outputs are the targets, the quantiles or the classes. */
extern const int opticom_output_count;
extern const char *const opticom_output_names[];

/* The prediction for an exposure of 1: the first target, the quantile nearest to 0.5, or the likeliest class's index. */
double opticom_predict(const double *x);
/* Writes each target, each quantile or each class's probability. */
void opticom_predict_all(const double *x, double *out);
/* The prediction, and in gradient[i] its derivative by x[i]. That is 0 for a label or a missing value.
 * A classifier gives the log-odds of the second of two classes, or of the first of more. */
double opticom_gradient(const double *x, double *gradient);
/* The same for any output. */
double opticom_gradient_of(int output, const double *x, double *gradient);
/* The index of a UTF-8 label of that input, or -1 if training never saw it. */
int opticom_label(int input, const char *label);
/* The number of test vectors on which this build differs from opticom itself. */
int opticom_self_test(void);

#if opticom_SPREADS
/* Writes two ends between which a target, counted from 0, lies with the probability `coverage`. Returns 0, or -1 if there
 * is no such target or the fit had too few rows for that coverage. */
int opticom_interval(int target, const double *x, double coverage, double *ends);
/* The standard deviation of the error to expect, or NaN if there is no such target. */
double opticom_std(int target, const double *x);
#endif

#if opticom_HISTORY
/* The recent values of each signal and each target. */
struct opticom_state { double history[opticom_HISTORY]; };
/* The signals are the columns that drive the system. One with labels takes the numbers of that input. */
extern const int opticom_signal_count;
extern const char *const opticom_signal_names[];
extern const int opticom_signal_inputs[];
/* Forgets the past. Call it before the first step. */
void opticom_reset(struct opticom_state *state);
/* Advances by one step with the signals' present values, and returns the first target, which later steps feed back. */
double opticom_step(struct opticom_state *state, const double *signals);
/* The same, writing each target. */
void opticom_step_all(struct opticom_state *state, const double *signals, double *out);
/* Replaces the last step's targets by measured ones, unless those are NaN: as initial values, or to look one step ahead. */
void opticom_observe(struct opticom_state *state, const double *targets);
#endif

#ifdef __cplusplus
}
#endif

/* Some consecutive entries of a table. */
struct opticom_range { opticom_index first, count; };
/* An input without a trend has a span of 0. */
struct opticom_input { double min, max, span; };
/* `own` selects from the numbers: a warp's knots, which its values follow, a label feature's coordinates or a cycle's
 * period. The kinds are 'n'umber, 'l'abel, 'c'ycle and 'w'eekday. */
struct opticom_feature { double missing, unseen; struct opticom_range own; opticom_index input; char kind; };
/* `size` counts labels, or the cells of a line. */
struct opticom_axis { uint32_t stride; opticom_index feature, size; unsigned char missing; };
/* Its values are among the singles or the numbers. A 'm'ultilinear, 's'implicial or s'p'arse grid has its label axes and
 * then its lines among the axes, and the last lists its nodes in rising order from nodes[more] on. A 'l'egendre series or
 * a 'r'idge has the features that it reads among the indices instead, and after them a series has their highest degrees,
 * and then each term's depth and polynomial. */
struct opticom_grid {
    double coefficient;
    struct opticom_range values, axes;
    opticom_index more;
    unsigned char kind, labels, single;
};
/* The sum of its grids gives a 't'arget, a 'q'uantile or a 'c'lass's log-odds. */
struct opticom_head { double offset, shift, floor, ceiling; struct opticom_range grids, curve; char logged; };
/* The errors below and above a prediction: the roots of their mean squares, and their quantiles as a warp. */
struct opticom_spread { double sizes[2], range[2]; struct opticom_range features, scales[2], doubts, quantiles; char whole; };
/* An input's place in the history, and the indices that turn its signal's labels into its own, plus 1. */
struct opticom_lag { opticom_index slot; struct opticom_range codes; };

/* The model. */
@TABLES@
/* Tables hold DBL_MAX for NaN, since NAN is no constant to some compilers. */
static double opticom_stored(double x) { return x < DBL_MAX ? x : (double)NAN; }
static double opticom_abs(double x) { return x < 0 ? -x : x; }
static double opticom_clamp(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

#if opticom_EXPONENTIAL
#define opticom_exp(x) exp(x)
#else
#define opticom_exp(x) (x)
#endif

#if opticom_CYCLES || opticom_SPREADS
static double opticom_floor(double x)
{
    double whole = opticom_abs(x) < opticom_LARGEST_WHOLE ? (double)(opticom_whole)x : x;
    return whole > x ? whole - 1 : whole;
}
#endif

static inline double opticom_value_of(const struct opticom_grid *grid, uint32_t index)
{
    index += grid->values.first;
    return opticom_SINGLES && grid->single ? (double)opticom_singles[index] : opticom_numbers[index];
}

/* The node at or below `position`, up to `last`, which NaN also gives. */
static inline uint32_t opticom_node_at(double position, uint32_t last)
{
    return position < (double)last ? (position > 0 ? (uint32_t)position : 0) : last;
}

#if opticom_SIMPLICES
static double opticom_node(const struct opticom_grid *grid, uint32_t node)
{
    if (grid->kind == 'p') {
        const uint32_t *nodes = opticom_nodes + grid->more;
        uint32_t low = 0, count = grid->values.count;
        for (; count > 1; count -= count / 2) low += nodes[low + count / 2] <= node ? count / 2 : 0;
        if (count == 0 || nodes[low] != node) return 0;
        node = low;
    }
    return opticom_value_of(grid, node);
}
#endif

@TWICE@
static double opticom_warp<%_slope%>(struct opticom_range own, double x<%, double *slope%>)
{
    const double *knots = opticom_numbers + own.first, *values = knots + own.count;
    uint32_t low = 0, high = own.count - 1u;
    double inside = opticom_clamp(x, knots[0], knots[high]), rate;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (knots[middle] <= inside) low = middle; else high = middle;
    }
    rate = knots[high] > knots[low] ? (values[high] - values[low]) / (knots[high] - knots[low]) : 0;<%
    *slope = inside == x ? rate : 0;%>
    return inside == knots[high] ? values[high] : values[low] + rate * (inside - knots[low]);
}

/* The coordinate of one feature<%, and its derivative by its input%>. */
static double opticom_coordinate<%_slope%>(const struct opticom_feature *feature, const double *x<%, double *slope%>)
{
    double value = x[feature->input];<%
    *slope = 0;%>
    if (value != value) return opticom_stored(feature->missing);
    if (feature->kind == 'n') return opticom_warp<%_slope%>(feature->own, value<%, slope%>);
#if opticom_CYCLES
    if (feature->kind == 'w') {
        double day = opticom_floor(value / 86400) + 3;
        return day - 7 * opticom_floor(day / 7);
    }
    if (feature->kind == 'c') {
        double period = opticom_numbers[feature->own.first];<%
        *slope = 1 / period;%>
        return (value - opticom_floor(value / period) * period) / period;
    }
#endif
    if (value < 0 || value >= (double)feature->own.count) return opticom_stored(feature->unseen);
    return opticom_stored(opticom_numbers[feature->own.first + (uint32_t)value]);
}

#if opticom_POLYNOMIALS
/* Each term is the nearest earlier one of a smaller depth, times a Legendre polynomial. */
static double opticom_series<%_slopes%>(const struct opticom_grid *grid, const double *u<%, double *by_u%>)
{
    const opticom_index *features = opticom_indices + grid->axes.first, *degrees = features + grid->axes.count;
    const opticom_index *term = degrees + grid->axes.count;
    double table[opticom_POLYNOMIALS], products[16], sum = opticom_value_of(grid, 0);<%
    double by_table[opticom_POLYNOMIALS] = {0};
    opticom_index path[16] = {0};%>
    uint32_t at = 0, i, k;
    for (i = 0; i < grid->axes.count; i++) {
        int known = u[features[i]] == u[features[i]];
        double x = known ? 2 * u[features[i]] - 1 : 0, own = known ? 1 : 0, below = 0;
        for (k = 0; k < degrees[i]; k++) {
            table[at] = x * own + (double)k / (double)(k + 1) * (x * own - below);
            below = own;
            own = table[at++];
        }
    }
    products[0] = 1;
    for (i = 1; i < grid->values.count; i++, term += 2) {<%
        double later = grid->coefficient * opticom_value_of(grid, i);
        path[term[0]] = term[1];
        for (k = term[0] + 1u; k-- > 0; later *= table[path[k]]) by_table[path[k]] += later * products[k];%>
        products[term[0] + 1] = products[term[0]] * table[term[1]];
        sum += opticom_value_of(grid, i) * products[term[0] + 1];
    }<%
    for (i = at = 0; i < grid->axes.count; i++) {
        double slopes[2] = {0, 0}, below = u[features[i]] == u[features[i]] ? 1 : 0;
        for (k = 0; k < degrees[i]; k++, below = table[at++]) {
            slopes[k % 2] += (double)(2 * k + 1) * below;
            by_u[features[i]] += 2 * by_table[at] * slopes[k % 2];
        }
    }%>
    return sum;
}
#endif

#if opticom_RIDGES
/* The values are a weight for each feature, an offset, and the coefficients of cubic B-splines along that line. */
static double opticom_ridge<%_slopes%>(const struct opticom_grid *grid, const double *u<%, double *by_u%>)
{
    const opticom_index *features = opticom_indices + grid->axes.first;
    uint32_t count = grid->axes.count, cells = grid->values.count - count - 4, cell, i;
    double position = opticom_value_of(grid, count), c[4], inside, t, first, second, third, slope;
    for (i = 0; i < count; i++) position += opticom_value_of(grid, i) * u[features[i]];
    inside = opticom_clamp(position, 0, (double)cells);
    cell = opticom_node_at(inside, cells - 1);
    t = inside - (double)cell;
    for (i = 0; i < 4; i++) c[i] = opticom_value_of(grid, count + 1 + cell + i);
    first = (c[2] - c[0]) / 2;
    second = c[0] - 2 * c[1] + c[2];
    third = c[3] - c[0] + 3 * (c[1] - c[2]);
    slope = first + t * (second + t * third / 2);<%
    for (i = 0; i < count; i++) by_u[features[i]] += grid->coefficient * opticom_value_of(grid, i) * slope;%>
    return c[1] + t * (first + t * second / 2) + (second + t * t * t * third) / 6 + (position - inside) * slope;
}
#endif

/* One grid's value at the coordinates u.<% Adds its term's derivatives by them to `by_u`.%> */
static double opticom_grid<%_slopes%>_at(const struct opticom_grid *grid, const double *u<%, double *by_u%>)
{
    const struct opticom_axis *lines;
    double shares[opticom_LINES + 1], lows[opticom_LINES + 1], value;<%
    double slopes[opticom_LINES + 1] = {0};%>
    uint32_t count = (uint32_t)grid->axes.count - grid->labels, node = 0, corner = 0, bits, i;
#if opticom_POLYNOMIALS
    if (grid->kind == 'l') return opticom_series<%_slopes%>(grid, u<%, by_u%>);
#endif
#if opticom_RIDGES
    if (grid->kind == 'r') return opticom_ridge<%_slopes%>(grid, u<%, by_u%>);
#endif
    lines = opticom_axes + grid->axes.first;
    count = count < opticom_LINES + 1 ? count : 0;
    for (i = 0; i < grid->labels; i++, lines++) node += opticom_node_at(u[lines->feature], lines->size) * lines->stride;
    for (i = 0; i < count; i++) {
        double position = u[lines[i].feature] * (double)lines[i].size;
        uint32_t cell = opticom_node_at(position, lines[i].size - 1u);
        shares[i] = position != position ? 1 : opticom_clamp(position - (double)cell, 0, 1);
        lows[i] = 0;
        node += (cell + (position != position && lines[i].missing)) * lines[i].stride;
    }
#if opticom_SIMPLICES
    if (grid->kind != 'm') {
        /* The Kuhn simplex steps along the lines in the order of falling shares. */
        uint32_t order[opticom_LINES + 1] = {0}, j;
        double vertex = value = opticom_node(grid, node);
        for (i = 0; i < count; i++) {
            for (j = i; j > 0 && shares[order[j - 1]] < shares[i]; j--) order[j] = order[j - 1];
            order[j] = i;
        }
        for (i = 0; i < count; i++) {
            double before = vertex;
            vertex = opticom_node(grid, node += lines[order[i]].stride);<%
            slopes[order[i]] = vertex - before;%>
            value += shares[order[i]] * (vertex - before);
        }
    } else
#endif
    /* Corners count in binary. Each carry blends two halves of the cell along one line. */
    for (;; corner++) {
        value = opticom_value_of(grid, node);
        for (i = count, bits = corner; i > 0 && bits & 1; bits >>= 1) {<%
            double weight = 1;
            uint32_t j;
            for (j = 1; j < i; j++) weight *= bits >> j & 1 ? shares[i - 1 - j] : 1 - shares[i - 1 - j];
            slopes[i - 1] += weight * (value - lows[i - 1]);%>
            node -= lines[--i].stride;
            value = lows[i] + shares[i] * (value - lows[i]);
        }
        if (i == 0) break;
        lows[i - 1] = value;
        node += lines[i - 1].stride;
    }<%
    for (i = 0; i < count; i++) {
        uint32_t feature = lines[i].feature;
        if (u[feature] >= 0 && u[feature] <= 1) by_u[feature] += grid->coefficient * (double)lines[i].size * slopes[i];
    }%>
    return value;
}

static double opticom_sum<%_slopes%>(struct opticom_range grids, const double *u<%, double *by_u%>)
{
    const struct opticom_grid *grid = opticom_grids + grids.first, *end = grid + grids.count;
    double sum = 0;
    for (; grid < end; grid++) sum += grid->coefficient * opticom_grid<%_slopes%>_at(grid, u<%, by_u%>);
    return sum;
}

#if opticom_CURVES
/* A learned link. Its numbers are the knots, the slope at each, and the value at the first. */
static double opticom_curve<%_slope%>(struct opticom_range curve, double score<%, double *slope%>)
{
    const double *knots = opticom_numbers + curve.first, *slopes = knots + curve.count;
    double value = slopes[curve.count], bend = 0;
    int k, last = (int)curve.count - 1;
    for (k = 0; k < last && score > knots[k + 1]; k++) value += (knots[k + 1] - knots[k]) * (slopes[k] + slopes[k + 1]) / 2;
    score -= knots[k];
    if (k < last && score > 0) bend = (slopes[k + 1] - slopes[k]) / (knots[k + 1] - knots[k]);<%
    *slope = slopes[k] + bend * score;%>
    return value + score * (slopes[k] + bend * score / 2);
}
#endif

/* The values of some heads, which hold their edges outside the training range.<% Also the last one's gradient.%> */
static void opticom_held<%_gradient%>(int first, int count, const double *x, double *values<%, double *gradient%>)
{
    double u[opticom_FEATURES + 1]<%, slopes[opticom_FEATURES + 1]%>;
    int i;
    for (i = 0; i < opticom_FEATURES; i++) u[i] = opticom_coordinate<%_slope%>(opticom_features + i, x<%, slopes + i%>);
    u[opticom_FEATURES] = 0;
    for (; count > 0; count--) {
        const struct opticom_head *head = opticom_heads + first++;<%
        double by_u[opticom_FEATURES + 1] = {0}, by_sum;%>
        double value = head->offset + opticom_sum<%_slopes%>(head->grids, u<%, by_u%>);
        if (head->logged) value = opticom_exp(value) - head->shift;<%
        by_sum = head->logged ? value + head->shift : 1;%>
#if opticom_CURVES
        if (head->curve.count) value = opticom_curve<%_slope%>(head->curve, value<%, &by_sum%>);
#endif<%
        if (value < head->floor || value > head->ceiling) by_sum = 0;
        for (i = 0; i < opticom_INPUTS; i++) gradient[i] = 0;
        for (i = 0; i < opticom_FEATURES; i++) gradient[opticom_features[i].input] += by_sum * by_u[i] * slopes[i];%>
        *values++ = opticom_clamp(value, head->floor, head->ceiling);
    }
}

#if opticom_TRENDS
/* Linear extrapolation continues the trend over the last `span` of each input that lies outside. */
static double opticom_continued<%_gradient%>(int head, const double *x, double held<%, double *gradient%>)
{
    double moved[opticom_INPUTS + 1] = {0}<%, at_edge[opticom_INPUTS + 1], at_moved[opticom_INPUTS + 1]%>, prediction = held;
    int i<%, j%>;
    for (i = 0; i < opticom_INPUTS; i++) moved[i] = x[i];<%
    for (i = 0; i < opticom_INPUTS; i++) at_edge[i] = gradient[i];%>
    for (i = 0; i < opticom_INPUTS; i++) {
        const struct opticom_input *input = opticom_inputs + i;
        double edge = opticom_clamp(x[i], input->min, input->max), beyond = x[i] - edge, times, inside;
        if (!(input->span > 0 && beyond != 0 && opticom_abs(beyond) <= DBL_MAX)) continue;
        moved[i] = beyond > 0 ? edge - input->span : edge + input->span;
        opticom_held<%_gradient%>(head, 1, moved, &inside<%, at_moved%>);
        moved[i] = x[i];
        times = opticom_abs(beyond) / input->span;
        prediction += times * (held - inside);<%
        for (j = 0; j < opticom_INPUTS; j++) gradient[j] += times * (j == i ? (held - inside) / beyond : at_edge[j] - at_moved[j]);%>
    }
    if (!(prediction < opticom_heads[head].floor)) return prediction;<%
    for (i = 0; i < opticom_INPUTS; i++) gradient[i] = 0;%>
    return opticom_heads[head].floor;
}
#endif

@TWICE@
/* Each output's head and its value. Quantiles are sorted, and the first of two classes has none, and the value 0. */
static void opticom_values(const double *x, int *heads, double *values)
{
    int i, j;
    values[0] = 0;
    opticom_held(0, opticom_HEADS, x, values + opticom_OUTPUTS - opticom_HEADS);
    for (i = 0; i < opticom_OUTPUTS; i++) {
        int head = i + opticom_HEADS - opticom_OUTPUTS;
        double value = values[i];
#if opticom_TRENDS
        if (head >= 0) value = opticom_continued(head, x, value);
#endif
        for (j = i; opticom_RESPONSE == 'q' && j > 0 && values[j - 1] > value; j--) {
            heads[j] = heads[j - 1];
            values[j] = values[j - 1];
        }
        heads[j] = head;
        values[j] = value;
    }
}

static int opticom_largest(const double *values)
{
    int largest = 0, i;
    for (i = 1; i < opticom_OUTPUTS; i++) largest = values[i] > values[largest] ? i : largest;
    return largest;
}

void opticom_predict_all(const double *x, double *out)
{
    int heads[opticom_OUTPUTS], i;
    double largest, total = 0;
    opticom_values(x, heads, out);
    if (opticom_RESPONSE != 'c') return;
    largest = out[opticom_largest(out)];
    for (i = 0; i < opticom_OUTPUTS; i++) total += out[i] = opticom_exp(out[i] - largest);
    for (i = 0; i < opticom_OUTPUTS; i++) out[i] /= total;
}

double opticom_predict(const double *x)
{
    double out[opticom_OUTPUTS];
    opticom_predict_all(x, out);
    return opticom_RESPONSE == 'c' ? (double)opticom_largest(out) : out[opticom_LEAD];
}

double opticom_gradient_of(int output, const double *x, double *gradient)
{
    int heads[opticom_OUTPUTS], head = output + opticom_HEADS - opticom_OUTPUTS, i;
    double values[opticom_OUTPUTS];
    for (i = 0; i < opticom_INPUTS; i++) gradient[i] = 0;
    if (head < 0 || head >= opticom_HEADS) return 0;
    if (opticom_RESPONSE == 'q') {
        opticom_values(x, heads, values);
        head = heads[output];
    }
    opticom_held_gradient(head, 1, x, values, gradient);
#if opticom_TRENDS
    values[0] = opticom_continued_gradient(head, x, values[0], gradient);
#endif
    return values[0];
}

double opticom_gradient(const double *x, double *gradient)
{
    return opticom_gradient_of(opticom_LEAD + opticom_OUTPUTS - opticom_HEADS, x, gradient);
}

#if opticom_SPREADS
/* A target's prediction, and the factors on its errors below and above it. The prediction is one more input. */
static double opticom_sizes(int target, const double *x, double *sizes)
{
    const struct opticom_spread *spread = opticom_spreads + target;
    double row[opticom_INPUTS + 1], u[opticom_SPREAD_FEATURES + 1] = {0}, out[opticom_OUTPUTS], squares = 0;
    struct opticom_range doubt;
    int i;
    opticom_predict_all(x, out);
    for (i = 0; i < opticom_INPUTS; i++) row[i] = x[i];
    row[opticom_INPUTS] = out[opticom_LEAD + target];
    for (i = 0; i < (int)spread->features.count; i++) u[i] = opticom_coordinate(opticom_features + spread->features.first + i, row);
    doubt.count = 1;
    for (doubt.first = spread->doubts.first; doubt.first < spread->doubts.first + spread->doubts.count; doubt.first++) {
        double own = opticom_sum(doubt, u);
        squares += own * own;
    }
    for (i = 0; i < 2; i++) sizes[i] = sqrt(squares + exp(2 * opticom_sum(spread->scales[i], u)));
    return row[opticom_INPUTS];
}

int opticom_interval(int target, const double *x, double coverage, double *ends)
{
    const struct opticom_spread *spread;
    const double *levels;
    double sizes[2], prediction, tail = (1 - coverage) / 2;
    int i;
    if (target < 0 || target >= opticom_SPREADS) return -1;
    spread = opticom_spreads + target;
    levels = opticom_numbers + spread->quantiles.first;
    if (!(coverage > 0 && levels[0] <= tail + DBL_EPSILON && 1 - levels[spread->quantiles.count - 1] <= tail + DBL_EPSILON)) return -1;
    prediction = opticom_sizes(target, x, sizes);
    for (i = 0; i < 2; i++) {
        double end = prediction + sizes[i] * opticom_warp(spread->quantiles, i ? 1 - tail : tail);
        if (spread->whole) end = i ? opticom_floor(end) : 0 - opticom_floor(-end);
        end = opticom_clamp(end, spread->range[0], spread->range[1]);
        ends[i] = (i ? end < prediction : end > prediction) ? prediction : end;
    }
    return 0;
}

double opticom_std(int target, const double *x)
{
    double sizes[2];
    if (target < 0 || target >= opticom_SPREADS) return (double)NAN;
    opticom_sizes(target, x, sizes);
    sizes[0] *= opticom_spreads[target].sizes[0];
    sizes[1] *= opticom_spreads[target].sizes[1];
    return sqrt(sizes[0] * sizes[0] + sizes[1] * sizes[1]);
}
#endif

#if opticom_HISTORY
void opticom_reset(struct opticom_state *state)
{
    int i;
    for (i = 0; i < opticom_HISTORY; i++) state->history[i] = (double)NAN;
}

/* The history has the targets and then the signals, each from its present value back. */
void opticom_step_all(struct opticom_state *state, const double *signals, double *out)
{
    double x[opticom_INPUTS], all[opticom_OUTPUTS];
    const opticom_index *chain, *link;
    int i;
    for (i = opticom_HISTORY - 1; i > 0; i--) state->history[i] = state->history[i - 1];
    for (i = 0; i < opticom_SIGNALS; i++) state->history[opticom_slots[opticom_TARGETS + i]] = signals[i];
    for (i = 0; i < opticom_INPUTS; i++) {
        struct opticom_range codes = opticom_lags[i].codes;
        x[i] = state->history[opticom_lags[i].slot];
        if (x[i] >= 0 && x[i] < (double)codes.count) x[i] = (double)opticom_indices[codes.first + (uint32_t)x[i]] - 1;
    }
    /* Along each chain of inputs, a missing lag takes the last known value before it, or else the first one after it. */
    for (chain = opticom_chains; *chain < opticom_INPUTS; chain = link + 1) {
        double known = (double)NAN;
        for (link = chain; *link < opticom_INPUTS && known != known; link++) known = x[*link];
        for (link = chain; *link < opticom_INPUTS; link++) known = x[*link] = x[*link] != x[*link] ? known : x[*link];
    }
    opticom_predict_all(x, all);
    for (i = 0; i < opticom_TARGETS; i++) out[i] = state->history[opticom_slots[i]] = all[opticom_LEAD + i];
}

double opticom_step(struct opticom_state *state, const double *signals)
{
    double out[opticom_TARGETS];
    opticom_step_all(state, signals, out);
    return out[0];
}

void opticom_observe(struct opticom_state *state, const double *targets)
{
    int i;
    for (i = 0; i < opticom_TARGETS; i++) {
        if (targets[i] == targets[i]) state->history[opticom_slots[i]] = targets[i];
    }
}
#endif

int opticom_label(int input, const char *label)
{
    uint32_t low = 0, high = input >= 0 && input < opticom_INPUTS ? opticom_label_lists[input].count : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const char *known = opticom_labels[opticom_label_lists[input].first + middle], *given = label;
        for (; *known && *known == *given; known++) given++;
        if (*known == *given) return (int)middle;
        if ((unsigned char)*known < (unsigned char)*given) low = middle + 1; else high = middle;
    }
    return -1;
}

/* A test is a row and its outputs, and then its gradient unless rounding could choose another cell's. */
int opticom_self_test(void)
{
    const double *test = opticom_tests;
    int failures = 0, t, i;
    for (t = 0; t < opticom_TESTS; t++) {
        double x[opticom_INPUTS + 1] = {0}, out[opticom_OUTPUTS];
        int right = 1;
        for (i = 0; i < opticom_INPUTS; i++) x[i] = opticom_stored(*test++);
        opticom_predict_all(x, out);
        for (i = 0; i < opticom_OUTPUTS; i++, test++) {
            right &= opticom_abs(out[i] - *test) <= opticom_TOLERANCE * (opticom_SCALE + opticom_abs(*test));
        }
#if opticom_TESTS_GRADIENT
        {
            double gradient[opticom_INPUTS + 1];
            opticom_gradient(x, gradient);
            for (i = 0; i < opticom_INPUTS; i++, test++) {
                double range = opticom_inputs[i].max - opticom_inputs[i].min, size = opticom_SCALE + opticom_abs(*test) * range;
                right &= opticom_abs(gradient[i] - *test) * range <= 100 * opticom_TOLERANCE * size;
            }
        }
#endif
        failures += !right;
    }
    return failures;
}
