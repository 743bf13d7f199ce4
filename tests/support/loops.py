"""Loops as people write them. Each is set-up, a line of dashes, and the cell."""

HELPERS = """
import collections, copy, heapq, itertools, json, math, random
import pandas as pd
def f(x): return x * x % 7 + 0.1
def risky(x): return 12 // (x % 3)
"""


def cases(text):
    blocks = (block.partition("\n") for block in text.split("\n## ")[1:])
    return {name: tuple(("\n" + body).rpartition("\n---\n")[::2]) for name, _, body in blocks}


SAME = cases("""
## append, with code before and after
out = [-1]
---
print('before')
for i in range(40):
    out.append(f(i))
total = sum(out)
total
## rows are changed and kept
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
---
out = []
for n, (i, row) in enumerate(df.iterrows()):
    row['z'] = f(row.a)
    out.append(row)
is_last = out[-1] is row
## rows of each dtype
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
frames = [df[['s']], df[['k', 'a']], df[['k']] > 1, df[[]], df.set_index(['k', 's']), df[['s']].astype(object)]
frames += [df[['s']].astype('category'), df[['k']].astype('Int64').where(df.k > 0), df.assign(pair=[(1, 2)] * 40)]
frames += [pd.DataFrame({'t': pd.date_range('2020', periods=40, tz='UTC')})]
def show(pairs): return [(repr(row), [type(cell).__name__ for cell in row.values]) for _, row in pairs]
---
out = [show(pairs) for pairs in zip(*(frame.iterrows() for frame in frames))]
## groups are changed and kept
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
---
out = []
for key, group in df.groupby(['k']):
    group['z'] = f(group.a)
    group.iloc[0, 1] = -1
    out.append(group)
    df.loc[group.index, 'new'] = group.z
## a list in a row is changed
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
df['tags'] = [[n] for n in range(40)]
---
for i, row in df.iterrows():
    row['tags'].append(f(row.a))
## a list in a group is changed
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
df['tags'] = [[n] for n in range(40)]
---
for key, group in list(df.groupby('k')):
    group['tags'].iloc[0].append(f(key))
## a break in the tail, in the middle of a batch
---
out = []
for n in itertools.count():
    square = f(n)
    out.append(square)
    if len(out) == 3000:
        break
## a break in the tail, with work after it
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
---
total, out = 0, []
for i, row in df.iterrows():
    value = f(row.a)
    print(value)
    total += value
    if total > 60:
        break
    pair = [i, f(value)]
    out.append(pair)
## folds of a frame's own values
from sklearn.model_selection import KFold
df = pd.DataFrame(np.arange(24.0).reshape(12, 2), columns=['a', 'oof'])
a = df.a.to_numpy().copy()
---
for train, test in KFold(4).split(df.values):
    df.loc[test, 'oof'] = f(a[train].sum())
## a model is fitted by some items only
from sklearn.linear_model import Ridge
model, X = Ridge(), np.random.RandomState(0).rand(20, 3)
---
out = []
for n in [3, 2, 1, 2, 3, 1, 0, 0, 0, 0]:
    if n:
        model.fit(X, X[:, 0] * n)
        out.append(model.score(X, X[:, 0]))
last = model.coef_
## a model is fitted in an inner loop that may be empty
from sklearn.linear_model import Ridge
model, X = Ridge(), np.random.RandomState(0).rand(20, 3)
---
out = []
for n in [3, 2, 1, 2, 3, 1, 0, 0, 0, 0]:
    for j in range(n):
        model.fit(X, X[:, j] * n)
        out.append(model.score(X, X[:, 0]))
last = model.coef_
## a break in the tail, when only later items can change
items = [None, None, *({'n': n} for n in range(40))]
---
total = 0
for item in items:
    if item is not None:
        item['square'] = f(item['n'])
    total += f(1)
    if total > 20:
        break
## a break in the tail, after items that seed themselves
---
total = 0
for i in range(300):
    np.random.seed(i)
    total += np.random.rand()
    if total > 7:
        break
after = np.random.rand()
## a break in the tail, in a handler
---
failures = 0
for i in range(1, 3000):
    try:
        value = risky(i)
    except ZeroDivisionError as error:
        failures += 1
        if failures == 500:
            break
## the folds are written into the frame that is split
from sklearn.model_selection import KFold
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
---
for fold, (train, test) in enumerate(KFold(4).split(df)):
    df.loc[test, 'fold'] = f(fold)
## a score from what the item has just stored
oof, y = np.zeros(6), np.arange(6.0)
---
scores = []
for test in np.arange(6).reshape(3, 2):
    oof[test] = np.sqrt(y[test])
    error = np.linalg.norm(y[test] - oof[test])
    scores.append(round(math.exp(error), 3))
## a setting from a counter
def third(): return str(np.array([1 / 3]))
---
out, digits = [], 0
for i in range(6):
    digits += 1
    np.set_printoptions(precision=digits)
    out.append(third())
np.set_printoptions(precision=8)
## a setting from a counter, through a call
import decimal
def third(): return str(decimal.Decimal(1) / 3)
---
out, digits = [], 0
for i in range(6):
    digits += 2
    decimal.getcontext().prec = digits
    out.append(third())
decimal.getcontext().prec = 28
## a seed from a counter
def draw(): return np.random.rand()
---
out, seed = [], 0
for i in range(40):
    seed += 1
    np.random.seed(seed)
    out.append(draw())
## the tail sees a setting that all items make
np.set_printoptions(precision=8)
---
total = np.zeros(1)
for i in range(3):
    np.set_printoptions(precision=2)
    total = total + f(i) / 3
    print(total)
np.set_printoptions(precision=8)
## a counter as an argument, before and after its step
def named(): return f'fold {fold}'
---
out, fold = [], 5
for i in range(300):
    before = f(fold)
    fold += 1
    print(fold)
    if i % 3:
        continue
    out.append((before, f(fold), named(), fold))
## an offset that moves by a size, until a break
xs, size = np.arange(100), 7
---
start, left, sums = 0, 10, {}
for _ in itertools.count():
    sums[start] = f(int(xs[start : start + size].sum()) + left)
    start = start + size
    if start > 50:
        break
    left -= 1
## a counter in nested loops, and an error that is caught outside
---
n, out = 0, []
try:
    for a in range(3):
        for b in range(4):
            n += 1
            out.append(risky(n if n > 7 else 1))
except ZeroDivisionError:
    pass
del a, b
## an annotation assigns nothing
---
total = 0
for i in range(9):
    total: float
    total += f(i)
## sums, counters and dict order
counts, seen, groups = collections.Counter(), set(), collections.defaultdict(list)
---
total, n, d, plain = 0.0, 0, {}, {}
for i in range(1, 700):
    y = f(i) / i
    total += y
    n = n + 1
    counts[i % 5] += 1
    seen.add(int(y * 10))
    groups[i % 3].append(y)
    d[str(-i)] = y
    d.setdefault(i % 2, []).append(i)
    plain[i % 4] = plain.get(i % 4, 0) + y
## the best so far
---
best, winner, history = -1, None, []
for p in range(30):
    model = {'p': p}
    s = f(p)
    if s > best:
        best, winner = s, copy.deepcopy(model)
        print('new best', p)
    history.append(best)
## the issue's example
scores, best, winner = {}, -1, None
---
for path in ['a', 'bcd', 'ef']:
    table = f(len(path))
    scores[path] = f(table)
    if scores[path] > best:
        best, winner = scores[path], path
## max and a heap
---
top, heap = 0, []
for i in range(50):
    top = max(top, f(i))
    heapq.heappush(heap, (f(i), i))
    if len(heap) > 3:
        heapq.heappop(heap)
## arrays
a, acc, X = np.zeros((9, 2)), np.zeros(3), np.arange(27.0).reshape(9, 3)
alias = acc
---
stack = np.empty((0, 3))
for i in range(9):
    a[i] = f(i), -i
    acc += np.sqrt(X[i])
    stack = np.vstack([stack, X[i] * 2])
## settings that each item overwrites
class Config: rate, depth = 0, 1
config, params = Config(), {'fixed': 2}
def train(config, fixed, depth): return f(config.rate * fixed + depth)
---
out, best = [], 0
for i in (3, 5, 1, 3, 6):
    config.rate = i
    params['depth'] = i % 2
    score = train(config, **params)
    out.append((params['depth'], score))
    if score > best:
        best, chosen = score, params.copy()
## new columns from old ones
df = pd.DataFrame({'a': [1.0, 2.0], 'b': [3.0, 4.0]})
---
for c in ['a', 'b']:
    df[c + '_log'] = np.log1p(df[c])
## a running statistic
---
out, medians = [], []
for i in range(12):
    out.append(f(i))
    medians.append(np.median(out))
    if i % 5 == 0:
        print(np.percentile(out, 90))
## items seed themselves, and the tail draws
def refit(): return np.random.rand(), random.random()
---
best, out = -1, []
for seed in range(6):
    np.random.seed(seed)
    random.seed(seed)
    score = f(seed) + np.random.rand()
    if score > best:
        best = score
        out.append(refit())
after = np.random.rand()
np.random.seed()
random.seed()
## a clock in the tail
import time
---
best, _times = -1, []
for i in range(6):
    _start = time.monotonic()
    time.sleep(0.3 if i == 0 else 0)
    if i > best:
        best = i
        _times.append((_start, time.monotonic()))
    _times.append((_start, time.monotonic()))
in_turn = [first[1] <= second[1] for first, second in zip(_times[::2], _times[1::2])]
## each item works in its own folder
import os, pathlib
for i in range(4):
    os.makedirs(f'folder{i}', exist_ok=True)
---
for i in range(4):
    os.chdir(f'folder{i}')
    pathlib.Path('own.txt').write_text(str(i))
    os.chdir('..')
texts = [pathlib.Path(f'folder{i}/own.txt').read_text() for i in range(4)], os.path.exists('own.txt')
## shell lines and magics
word = 'said'
---
for i in range(3):
    heard = !echo {word} {i}
    !true
    y = f(i)
## objects that are reached by index
class Learner:
    def fit(self, x):
        self.weight = f(x)
        return self
def train(learner, x): learner.trained = f(x)
listed, named = [Learner() for _ in range(9)], {name: Learner() for name in 'abc'}
first = listed[0]
---
out = []
for i in range(len(listed)):
    listed[i].fit(i)
    out.append(listed[i].weight)
for i, name in enumerate(named):
    learner = named[name]
    learner.fit(i)
    train(named[name], i)
is_same = first is listed[0] and learner is named['c']
## a view of an outer array is written
a = np.zeros((6, 2))
---
for i in range(6):
    row = a[i]
    row[:] = f(i)
## a copy of an outer array is written
X = np.arange(20.0)
---
out = []
for i in range(6):
    x = X[[i, i + 1, i + 5]]
    x -= x.mean()
    out.append(f(x))
## cells of a frame
df = pd.DataFrame({'x': range(12), 'y': 0.0}, index=list('abcdefghijkl'))
---
for key, row in df.iterrows():
    df.at[key, 'y'] = f(row.x)
## a frame's own column feeds the work
df = pd.DataFrame({'x': range(12)})
---
for i in range(len(df)):
    df.loc[i, 'y'] = f(df.loc[i, 'x'])
## columns and groups
df = pd.DataFrame({'k': list('abab'), 'x': range(4)})
---
whole = pd.DataFrame()
for key, group in df.groupby('k'):
    group['z'] = f(group.x)
    whole = pd.concat([whole, group])
for key, group in df.groupby('k'):
    df.loc[group.index, 'y'] = f(group.x)
## an item is stored over itself
xs, d, a = list(range(20)), dict(a=1, b=2, c=3), np.arange(9.0)
---
for i, x in enumerate(xs):
    xs[i] = f(x)
for k in d:
    d[k] = f(d[k])
for i in range(len(a)):
    a[i] = f(a[i])
## what is done already is skipped
done = {1: 'old', 3: 'old'}
---
for k in range(6):
    if k in done:
        continue
    done[k] = f(k)
## if, continue and else
---
odd, even = [], []
for i in range(30):
    if i % 5 == 0:
        continue
    if i % 2:
        odd.append(f(i))
    else:
        last_even = i
        even.append(f(i))
else:
    ended = True
## a break in the work
---
out = []
for i in itertools.count():
    y = f(i)
    print(i)
    if i == 123:
        break
    z = y + i
    out.append(z)
else:
    ended = True
## a break in the tail
---
out, total = [], 0
for i in itertools.count():
    y = f(i)
    total += y
    if total > 30:
        break
    z = y + i
    print(z)
    out.append(z)
## a break before the work
---
out = []
for i in range(100):
    if len(out) == 5:
        break
    y = risky(i + 1) if i > 4 else f(i)
    out.append(y)
## a continue in the tail
---
best, steps = 0, []
for i in range(20):
    s = f(i)
    if s <= best:
        continue
    best = s
    steps.append((i, s))
## try
---
ok, errors, n = {}, [], 0
for i in range(20):
    try:
        ok[i] = risky(i)
    except ZeroDivisionError as e:
        errors.append((i, str(e)))
    else:
        print('fine', i)
    finally:
        n += 1
## a failed item keeps the last result
r = None
---
out = []
for i in range(9):
    try:
        r = risky(i)
    except ZeroDivisionError:
        pass
    out.append(r)
## a try around the tail
---
counts = {}
for i in range(20):
    k = f(i)
    try:
        counts[k] += 1
    except KeyError:
        counts[k] = 1
## an error is caught outside
---
out = []
try:
    for i in range(1, 9):
        y = risky(i)
        out.append(y)
except ZeroDivisionError:
    where = i
y = None
## nested loops
bs = [3, 4]
---
grid = {}
for a in (1, 2):
    for b in bs:
        for c in range(2):
            if c and b == 3:
                continue
            grid[a, b, c] = f(a * b + c)
## an inner loop with its own state
---
rows, flat = [], []
for a in range(6):
    acc, row = 0, []
    rows.append(row)
    for b in range(a + 1):
        acc += f(b)
        loss = f(acc)
        row.append(acc)
        flat.append((a, b, loss))
        if b == 3:
            break
    while acc > 1:
        acc = f(acc) / 9
    flat.append(f(loss))
## branches that each assign
---
out = []
for kind in 'abab':
    if kind == 'a':
        k = 1
    elif kind == 'b':
        k = 2
    out.append(f(k))
## the last item's value is only gathered
---
previous, steps = 0, []
for i in range(12):
    y = f(i)
    steps.append(y - previous)
    previous = y
## a fold
def merge(a, b): return a * 0.5 + b
---
state = 1
for i in range(12):
    state = merge(state, f(i))
## the target is assigned again
---
total = 1
for x in range(9):
    x = x + total
    total += x % 3
## comprehensions
x = 'kept'
---
a = [f(x) for x in range(9) if x % 2]
b = {str(x): f(x) for x in (3, 1, 2)}
c = {f(x) for x in range(9)}
d = sum(f(x) / 3 for x in range(50))
e = np.array([[f(x + y) for y in range(2)] for x in range(3)])
g = [y for x in range(4) for z in range(x) if (y := f(z)) > 1]
[f(x) for x in range(2)]
## loops that only prepare or print
---
ps = []
for i in range(4):
    ps.append(i * 2)
out = {}
for p in ps:
    out[p] = f(p)
for key, value in out.items():
    print(key, value)
## records changed in place
records = [{'x': i} for i in range(30)]
first = records[0]
---
total = 0
for n, record in enumerate(records):
    record['y'] = f(record['x']) / len(records)
    total += record['y']
    record['so far'] = total
same = record is records[-1]
## records reached by index
records = [{'x': i} for i in range(9)]
---
for i in range(len(records)):
    records[i]['y'] = f(records[i]['x'])
## models changed in place
class Model:
    def fit(self, x):
        self.w = f(x) * scale
        return self
scale, models = 2, {'a': Model(), 'b': Model()}
---
fitted = []
for name, model in models.items():
    model.fit(len(name))
    fitted.append(model)
same = fitted[0] is models['a']
## rows and columns changed in place
a, b = np.arange(12.0).reshape(4, 3), np.arange(12.0).reshape(4, 3)
---
for row in a:
    row *= f(row[0])
for column in b.T:
    column -= f(column[0])
## results hold the notebook's own objects
config, X = {'k': 1}, np.arange(6.0)
---
out = []
for i in range(3):
    out.append((lambda: (config, X[i:], f(i)))())
same = out[0][0] is config is out[2][0] and np.shares_memory(out[1][1], X)
## a helper gathers
log, calls = [], 0
def record(y):
    global calls
    calls += 1
    log.append(y)
def put(table, key, y): table[key] = y
---
table = {}
for i in range(9):
    record(f(i))
    put(table, i, f(i))
## a helper reads the loop's variables
def g(): return f(i) + offset
---
out = []
for i in range(9):
    offset = i * 10
    out.append(g())
## functions as items, and in the body
offset = 5
def g(x): return x + offset
def h(x): return x * other
other = 3
---
out, later = [], []
for function in (abs, g, h):
    def twice(x): return function(function(x))
    out.append(twice(2))
    later.append(lambda: function(1))
out += [each() for each in later]
del later
## an object's own lists
class Run:
    def __init__(self): self.scores, self.n = [], 0
    def add(self, y): self.scores.append(y)
run = Run()
---
for i in range(9):
    run.add(f(i))
    run.n += 1
## a generator that prints and refills
def source():
    row = np.zeros(2)
    for i in range(30):
        row[:] = i
        if i % 10 == 5:
            print('reading', i)
        yield row
    print('read')
---
out = []
for row in source():
    out.append(f(row[0]))
    print(len(out))
    del row
## a generator from an earlier cell
source = (i * 2 for i in range(30))
---
out = []
for x in source:
    out.append(f(x))
    print(x)
rest = list(source)
del source
## no items
x = 'kept'
---
for x in []:
    y = f(x)
else:
    ended = True
## progress bars
from tqdm.auto import tqdm, trange
---
out = []
for i, x in enumerate(tqdm([4, 5, 6], disable=True)):
    out.append(f(x))
for j in trange(3, disable=True):
    out.append(f(j))
## one file is written in order
---
with open('a.txt', 'w') as file:
    for i in range(20):
        file.write(f'{f(i)}\\n')
        print(i, file=file)
open('b.txt', 'w').close()
for i in range(20):
    y = f(i)
    with open('b.txt', 'a') as file:
        file.write(f'{y}\\n')
texts = open('a.txt').read(), open('b.txt').read()
del file
## a path that is put together, a checkpoint, and one name for two files
import os, pathlib
folder = pathlib.Path('.')
for i in range(12):
    (folder / f'in{i}').write_text(str(i))
(folder / 'log.txt').write_text('')
---
out = []
for i in range(12):
    with open(f'in{i}') as file:
        x = json.load(file)
    out.append(f(x))
    with open(os.path.join(folder, 'log.txt'), 'a') as file:
        file.write(f'{i},')
    with open(f'checkpoint{i}', 'w') as file:
        json.dump(out, file)
file, texts = None, [open(name).read() for name in ('log.txt', 'checkpoint5')]
## the tail uses the error that is being handled
import traceback
---
failures, out = 0, []
try:
    for i in range(9):
        try:
            out.append(risky(i))
        except ZeroDivisionError:
            failures += 1
            if failures == 1:
                out.append(traceback.format_exc().splitlines()[-1])
            if failures > 1:
                raise
except ZeroDivisionError:
    where = i
## a grid sets parameters, and the tail does light arithmetic
params = {'fixed': 2}
def train(fixed, depth, rate): return f(fixed * depth + rate)
---
total, out = 0, []
for depth in (1, 2):
    for rate in (3, 4):
        params['depth'] = depth
        params.update({'rate': rate})
        total += train(**params)
        out.append(np.sqrt(total))
## a file that is open in the notebook
file = open('c.txt', 'w')
---
for i in range(20):
    file.write(f'{f(i)}\\n')
file.close()
text = open('c.txt').read()
del file
## each item has its own file
---
sizes = []
for i in range(5):
    np.save(f'{i}.npy', np.arange(i))
    sizes.append(len(np.load(f'{i}.npy')))
## items that seed themselves
---
out = []
for seed in range(5):
    np.random.seed(seed)
    out.append(np.random.rand())
after = np.random.rand()
## names in strings
df = pd.DataFrame({'x': range(9)})
---
out = []
for limit in range(4):
    out.append((len(df.query('x > @limit')), eval('limit + 1')))
    globals()[f'made_{limit}'] = f(limit)
## a context around the loop
import decimal
---
out = []
with decimal.localcontext() as context:
    context.prec = 5
    for i in range(1, 5):
        out.append(str(decimal.Decimal(1) / decimal.Decimal(i + 5)))
del context
## parameters set in a chain or from a dict, and a model that a search clones
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
X, y = np.arange(12.0).reshape(6, 2) ** 2, np.arange(6.0)
one, other, base = Ridge(), Ridge(), Ridge()
---
out = []
for p in [{'alpha': 50, 'fit_intercept': False}, {'alpha': 900, 'fit_intercept': True}]:
    one.set_params(alpha=p['alpha']).fit(X, y)
    other.set_params(**p)
    other.fit(X, y)
    search = GridSearchCV(base, {'alpha': [p['alpha']]}, cv=2).fit(X, y)
    out.append((one.score(X, y), other.score(X, y), search.best_score_))
out.append((one.alpha, other.coef_, hasattr(base, 'coef_')))
## parameters are set for a function that fits clones
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
X = np.random.default_rng(0).random((30, 2)); y = X.sum(1); model, pipe = Ridge(), make_pipeline(Ridge())
---
scores = []
for alpha in [0.1, 1, 10, 100]:
    model.alpha = alpha
    pipe.set_params(ridge__alpha=2 * alpha)
    scores.append((cross_val_score(model, X, y).mean(), cross_val_score(pipe, X, y).mean()))
alphas = model.alpha, pipe[0].alpha
## a torch model that each item puts into evaluation mode
import torch
torch.manual_seed(0)
net = torch.nn.Sequential(torch.nn.Linear(1, 4), torch.nn.Dropout())
---
out = []
for x in range(4):
    net.eval()
    with torch.no_grad():
        out.append(net(torch.tensor([float(x)])).tolist())
out.append(net.training)
## parts of one figure, picked by a counter, and what drawing returns
import matplotlib.pyplot as plt
---
fig, n, lines = plt.figure(), 1, []
for k in range(3):
    values = pd.Series([f(k), f(k + 1)])
    ax = plt.subplot(1, 3, n)
    line, = ax.plot(values)
    ax = values.plot(ax=ax.twinx())
    lines.append(line.get_ydata())
    n += 1
lines.append((len(fig.axes), len(line.axes.lines), line.figure is fig))
plt.close('all')
del line
## rows and columns of a frame that the loop writes elsewhere
df = pd.DataFrame({'x': [1.0, 2, 3, 4], 'y': 0.0, 'id': [7, 8, 9, 6]}, index=[3, 1, 0, 2])
plain = pd.DataFrame(np.arange(8.0).reshape(4, 2), columns=['x', 'y'])
a = np.arange(6.0).reshape(2, 3)
def folds(column):
    for start in (0, 2):
        yield column.index[start : start + 2]
---
for row in df.itertuples():
    df.loc[row.Index, 'x'] = f(row.x)
for row in df.itertuples():
    df.loc[df.id == row.id, 'y'] = f(row.x)
for label, x in zip(df.index, df.x):
    df.at[label, 'x'] = f(x)
for k, test in enumerate(folds(df['id'])):
    df.loc[test, f'fold{k}'] = f(k)
for i, x in enumerate(plain['x']):
    plain.loc[i, 'x'] = f(x)
for x in plain['x']:
    plain.loc[plain.x == x, 'y'] = f(x)
for place, x in np.ndenumerate(a):
    a[place] = f(x)
for n, row in enumerate(df.itertuples()):
    label = row.Index
    df.at[label, 'x'] = f(row.x)
for (i, j), x in np.ndenumerate(a):
    a[i, j] = f(x)
for name in plain.select_dtypes('number'):
    plain[name] = f(plain[name])
for row in df.itertuples():
    if f(row.id) < 1:
        df.drop(row.Index, inplace=True)
## texts that are evaluated
first, second = [1, 2], [3]
def value_of(text): return eval(text)
---
out = []
for text in ['f(1)', 'math.sqrt(k)', 'sum(first)', 'missing']:
    k = len(text)
    try:
        out.append(eval(text))
    except NameError:
        out.append(None)
lengths = [len(value_of(name)) for name in ['first', 'second']]
## a cached property keeps its first value
import functools
class Scale:
    k = 1
    @functools.cached_property
    def weight(self): return self.k * 3
scale, scales = Scale(), [Scale(), Scale()]
---
out = [f(scale.weight * i) for i in range(4)]
own = [f(each.weight) for each in scales]
Scale.k = 2
after = scale.weight, scales[1].weight
## a graph, whose views are cached properties
import networkx
_graph = networkx.karate_club_graph()
---
out = [networkx.shortest_path_length(_graph, 0, n) + _graph.degree[n] for n in _graph]
## a model is fitted inside an expression, or not for every item
from sklearn.linear_model import Ridge
_model, X, y = Ridge(), np.arange(24.0).reshape(12, 2) ** 2, np.arange(12.0)
---
scores = [_model.fit(X[:n], y[:n]).score(X, y) for n in range(4, 9)]
for n in range(4, 9):
    scores.append({'n': n, 'score': _model.fit(X[n:], y[n:]).score(X, y)})
for n in range(3, 12):
    if n % 3:
        continue
    _model.fit(X[:n], y[:n])
    scores.append(_model.coef_[0])
last = _model.coef_
## libraries that fill a cache as they are read
from scipy.spatial import Delaunay
from sklearn.feature_extraction.text import TfidfVectorizer
_words, _mesh = TfidfVectorizer().fit(['a cat', 'the dog']), Delaunay([[0, 0], [0, 1], [1, 0], [1, 2]])
---
weights = [float(_words.transform([text]).sum()) for text in ['cat', 'the dog', 'cow']]
places = [int(_mesh.find_simplex([x, 0.2])) for x in (0.1, 0.9, 3)]
## what a set has as done is skipped
done = {1, 3}
---
out = []
for k in range(6):
    if k in done:
        continue
    out.append(f(k))
    done.add(k)
## a bar that the loop moves itself
from tqdm import tqdm
---
out = []
with tqdm(total=6) as _bar:
    for i in range(6):
        out.append(f(i))
        _bar.update(1)
    shown = _bar.n
## axes among the items
import matplotlib.pyplot as plt
---
fig, axes = plt.subplots(1, 2)
for ax, k in zip(axes, (3, 4)):
    values = pd.Series([f(k), f(k + 1)])
    drawn = values.plot(ax=ax)
out = axes[0].lines[0].get_ydata(), axes[1].lines[0].get_ydata(), drawn is axes[1]
plt.close('all')
""")

_DATED = """
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
df['naive'], df['aware'] = pd.date_range('2020', periods=40), pd.date_range('2020', periods=40, tz='UTC')
df['day'], df['span'], df['kind'] = df.naive.dt.date, df.naive.diff(), df.s.astype('category')
df['count'] = df.k.astype('Int64')
"""
# These also run on pandas 2.
ON_FRAMES = cases(f"""
## a frame with dates is only read
{_DATED}---
out = []
for k in range(5):
    out.append((f(df[df.k == k].a.mean()), len(df.query('k == 1')), df.sort_values('aware').naive.iloc[k]))
## a missing text is one key
df = pd.DataFrame({{'a': np.arange(40.0), 'text': pd.Series(['x', np.nan, 'y', np.nan] * 10, dtype=object)}})
df['kind'], codes = df.text.astype('category'), {{'x': 1, np.nan: 0}}
def same(x): return x
---
totals, seen = collections.Counter(), set()
for i, row in df.iterrows():
    totals[row.text] += f(row.a)
for row in df.itertuples():
    seen.add(same((row.text, row.kind)))
found = [f(codes.get(text, -1)) for text in df.text]
listed = [same(text) for text in df.text.tolist()]
sizes = {{key: same(len(set(group.text))) for key, group in df.groupby('text', dropna=False)}}
counts = len(seen), listed.count(np.nan), list(sizes.values())
del seen
## a query names the column that the items come from
{_DATED}---
out = []
for k in df['k'].unique():
    out.append(f(len(df.query('k == @k'))))
## rows with dates
{_DATED}---
series = [(row.naive.day, row.aware, row.day, row.span, row.kind) for _, row in df.iterrows()]
tuples = [(row.naive.weekday(), row.aware, row.day, row.span, str(row.kind)) for row in df.itertuples()]
## the float sums of groups
df = pd.DataFrame(np.random.RandomState(0).rand(5000, 3), columns=list('abc')).assign(k=np.arange(5000) % 7)
---
out = [group[['a', 'b', 'c']].mean().tolist() for _, group in df.groupby('k')]
## rows of one dtype are written
texts, numbers = pd.DataFrame({{'a': [''] * 9, 'b': list('abc') * 3}}, dtype=object), pd.DataFrame(np.ones((9, 2)))
---
for i, row in texts.iterrows():
    row['a'] = str(f(i)) + row['b']
for i, row in numbers.iterrows():
    row[0] = f(i)
""") | {name: case for name, case in SAME.items() if name.startswith(("rows ", "groups ", "a list in a "))}

# The name ends in the word that the refusal must have.
REFUSED_AT_ONCE = cases("""
## a variable of the environment from a sum: total
out, total = [], 0
---
for i in range(4):
    total += i
    os.environ['NBP_TOTAL'] = str(total)
    out.append(work(i))
## a setting for later items, in a helper: best
def coarsen(): np.set_printoptions(precision=3)
best = 0
---
for i in range(4):
    if work(i) > best:
        best = i
        coarsen()
## a seed from what has been gathered: out
out = []
---
for i in range(4):
    random.seed(len(out))
    out.append(work(i))
## its last result: state
state = 0
---
for i in range(5):
    state = work(state)
## by a private name: weights
weights = 1
---
for i in range(5):
    ahead = weights * 2
    step = work(ahead)
    weights -= step
## the end of a list: out
out = [1]
---
for i in range(5):
    out.append(work(out[-1]))
## the cell before: cells
cells = np.ones(5)
---
for i in range(1, 5):
    cells[i] = work(cells[i - 1])
## one key: table
table = {'w': 1}
---
for i in range(5):
    table['w'] = work(table['w'])
## a helper reads it: total
total = 0
def g(x): return work(x + total)
---
for i in range(5):
    total += g(i)
## a helper changes it: journal
journal = []
def g(x):
    journal.append(x)
    return work(x)
---
out = [g(i) for i in range(5)]
## a helper counts: calls
calls = 0
def g(x):
    global calls
    calls += 1
    return work(x)
---
for i in range(5):
    y = g(i)
## through an alias: holder
out = []
holder = {'out': out}
---
for i in range(5):
    out.append(work(len(str(holder))))
## one generator: rng
rng = np.random.default_rng(0)
---
for i in range(5):
    y = work(rng.normal())
## a growing source: queue
queue = [3]
---
for x in queue:
    if work(x) > 3:
        queue.append(1)
## a growing source of indices: queue
queue, boxes = [0], [[], []]
---
for n, i in enumerate(queue):
    if work(len(str(copy.copy(boxes[i])))) and n == 0:
        queue.append(1)
    work(len(json.dumps(boxes[i])))
## a source that reads it: seen
seen = set()
---
for x in (x for x in [1, 1, 2] if x not in seen):
    seen.add(work(x))
## a walk that is pruned: folders
import os
---
for root, folders, files in os.walk('.'):
    folders[:] = [name for name in folders if name != 'skip']
    work(len(files))
## a counter that some items skip: fold
---
fold = 0
for i in range(5):
    if i == 2:
        continue
    fold += 1
    y = work(fold)
## a counter of floats: t
---
t = 0.0
for i in range(5):
    t += 1
    y = work(t)
## a counter that a helper resets: fold
def reset():
    global fold
    fold = 0
---
fold = 0
for i in range(5):
    fold += 1
    y = work(fold)
    if y > 2:
        reset()
## files are removed up to a break: file
import os
---
count = 0
for path in ['a', 'b', 'c']:
    if count == 2:
        break
    os.remove(path)
    count += 1
## a file is read back before a break: file
---
for i in range(5):
    np.save(f'{i}.npy', work(i))
    y = np.load(f'{i}.npy')
    if y > 3:
        break
## the work reads a file that the tail has written: total
---
total = 0.5
for i in range(5):
    total *= 2
    np.save(f'{i}.npy', total)
    y = work(np.load(f'{i}.npy'))
## a generator that reads what it extends: demand
out = []
---
out.extend(work(len(out)) for i in range(5))
## a generator gives the next index: xs
xs = [1, 2, 3]
def steps(values):
    for i in range(2):
        yield i + 1, values[i]
---
for i, x in steps(xs):
    xs[i] = work(x)
## a sum in a module: json.total
---
for i in range(5):
    json.total += work(i)
## a list in a module: json.results
---
for i in range(5):
    json.results.append(work(i))
## lambdas share their variable: default
---
out = [(work(i), lambda: i) for i in range(3)]
## an imported function reads an imported list: SEEN
import importlib
with open('own_list.py', 'w') as file:
    file.write('SEEN = []\\ndef count(): return len(SEEN)')
importlib.invalidate_caches()
from own_list import SEEN, count
---
for i in range(5):
    SEEN.append(work(i))
    n = count()
## a magic assigns it: timed
---
for i in range(5):
    %time timed = work(i)
## warnings are recorded: with
import warnings
---
with warnings.catch_warnings(record=True) as caught:
    for i in range(5):
        work(i)
## a text in the tail: text
---
best = 0
for i in range(3):
    y = work(i)
    if y > best:
        best = eval('y' * 1)
## a model is used before its fit: `clone`
from sklearn.linear_model import Ridge
model, X = Ridge().fit([[0], [1]], [0, 1]), np.arange(6.0).reshape(6, 1)
---
out = []
for n in (3, 4):
    out.append((model.predict(X), model.fit(X[:n], X[:n, 0] ** 2).coef_))
## the loop is pandas' own: nbp.apply
df = pd.DataFrame({'x': range(3)})
---
out = df.apply(work, axis=1)
## the tail breaks before a model is fitted: model
from sklearn.linear_model import Ridge
model, X = Ridge(), np.arange(12.0).reshape(6, 2)
---
best = 0
for alpha in (1, 10, 100):
    if best > 0.5:
        break
    model.set_params(alpha=alpha)
    model.fit(X, X[:, 0])
    best = max(best, model.score(X, X[:, 0]))
## a model is fitted in a loop that may be empty: model
from sklearn.linear_model import Ridge
model, X = Ridge(), np.arange(12.0).reshape(6, 2)
---
out = []
for k in range(1, 5):
    for _ in range(k % 3):
        model.fit(X * k, X[:, 0])
    out.append(model.score(X, X[:, 0]))
## no items: while
---
while work(1) < 0:
    pass
## no loop: comprehension
---
y = work(1)
## an unknown context: with
import contextlib
---
with contextlib.redirect_stdout(None):
    for i in range(5):
        work(i)
""")

REFUSED_WHEN_SEEN = cases("""
## a counter that is moved out of sight: fold
def g(x):
    g.__globals__['fo' + 'ld'] += x % 2
    return f(x)
---
out, fold = [], 0
for i in range(9):
    fold += 1
    out.append(g(fold))
## a library fits it unseen after a parameter is set on model
from operator import methodcaller
from sklearn.linear_model import Ridge
X = np.eye(3); model = Ridge(); fit = methodcaller('fit', X, X[0])
---
out = []
for alpha in [0.1, 1, 10]:
    model.alpha = alpha
    out.append(hasattr(model, 'coef_'))
    fit(model)
## a parameter that only an earlier item sets on model
from sklearn.linear_model import Ridge
model = Ridge()
---
out = []
for p in [{'alpha': 5, 'tol': 1}, {'tol': 2}]:
    model.set_params(**p)
    out.append(model.fit([[1], [2]], [1, 2]).coef_)
## an unknown method: tally
class Tally:
    n = 0
    def next(self):
        vars(self).update(n=self.n + 1)
        return self.n
tally = Tally()
---
out = [f(getattr(tally, 'next')()) for i in range(9)]
## a class attribute: Thing
class Thing:
    made = 0
    def __init__(self): type(self).made += 1
---
out = [Thing() for i in range(9)]
## a hidden global: counter
def g(x):
    exec('globals()["coun" + "ter"] = 1')
    return x
---
out = [g(i) for i in range(9)]
## only the first item assigns it: base
---
out = []
for i in range(9):
    if i == 0:
        base = f(i)
    try:
        out.append(f(base))
    except Exception:
        pass
## a later row is written: df['x']
df = pd.DataFrame({'x': [1.0, 0, 0, 0]})
---
for row in df.itertuples():
    if row.Index < 3:
        df.loc[row.Index + 1, 'x'] = f(row.x)
## later rows are flagged: df['is_twin']
df = pd.DataFrame({'x': [1, 2, 3, 4, 5, 5], 'is_twin': False})
def is_twin(): return row.is_twin
---
out = []
for row in df.itertuples():
    if is_twin():
        continue
    out.append(f(row.x))
    df.loc[(df.x == row.x) & (df.index > row.Index), 'is_twin'] = True
## a count is taken for a label: df['x']
df = pd.DataFrame({'x': [1.0, 2, 3]}, index=[2, 1, 0])
---
for i, x in enumerate(df['x']):
    df.loc[i, 'x'] = f(x)
## a label comes twice: df['x']
df = pd.DataFrame({'x': [1.0, 2, 3]}, index=[0, 1, 1])
---
for label, row in df.iterrows():
    df.loc[label, 'x'] = f(row['x'])
## a column is the source: df['x']
df = pd.DataFrame({'x': pd.array([1, 2, 3], dtype='Int64'), 'y': 0})
---
for x in df['x']:
    df.loc[2, 'x'] = int(f(x))
## a series by an iterator with a name: series
series = pd.Series([1.0, 0, 0, 0])
---
pairs = series.items()
for i, x in pairs:
    series[min(i + 1, 3)] = f(x)
## an array is gone through flat: array
array = np.ones((2, 2))
---
for i, x in enumerate(array.flat):
    array[1, 1] = f(x)
## a text reads what the loop gathers: total
---
total = 0
for text in ['1', 'total']:
    try:
        total += eval(text)
    except NameError:
        pass
## a text assigns a name: made_0
---
for n in range(2):
    exec(f'made_{n} = f(3)')
## a key comes twice to a set: seen
---
seen, out = set(), []
for x in [1, 2, 1]:
    if x in seen:
        continue
    out.append(f(x))
    seen.add(x)
## a helper fits one model: `clone`
from sklearn.linear_model import Ridge
model, X = Ridge(), np.arange(12.0).reshape(6, 2)
def score(model, n): return model.fit(X[:n], X[:n, 0]).coef_
---
out = [score(model, n) for n in (3, 4)]
## the key is assigned again: df['x']
df = pd.DataFrame({'x': [1.0, 0, 0, 0]})
---
for i, x in enumerate(df.x):
    i = min(i + 1, 3)
    df.loc[i, 'x'] = f(x)
## a frame in a dict is written ahead: frames
frames = {'a': pd.DataFrame({'x': [1.0, 0, 0, 0]})}
---
for row in frames['a'].itertuples():
    frames['a'].loc[min(row.Index + 1, 3), 'x'] = f(row.x)
## a text reads the last item's variable: last
---
out = []
for text in ['1', 'last']:
    last = eval(text)
    out.append(last)
## a key comes twice: done
done = {}
---
for k in (1, 2, 1):
    if k not in done:
        done[k] = f(k)
## items share an object: list
items = [{'log': shared} for shared in [[]] * 9]
---
for item in items:
    item['log'].append(f(len(item['log'])))
## a part is replaced by another name: boxes
class Box:
    def size(self): return f(1)
boxes = [Box() for _ in range(5)]
alias = boxes
---
out = []
for i in range(4):
    out.append(boxes[i].size())
    alias[i + 1] = Box()
## the next item is stored over: xs
xs = [1, 2, 3, 4]
---
for i, x in enumerate(xs, 1):
    xs[i % 4] = f(x)
## the tail changes the next item: turn
records = [{'x': i} for i in range(9)]
---
total = 0
for a, b in itertools.pairwise(records):
    total += f(a['x'])
    b['x'] = total
## a source grows inside its holder: state
state = {'queue': [1, 2]}
---
for x in state['queue']:
    y = f(x)
    if len(state['queue']) < 5:
        state['queue'].append(y)
## an item is used after it was stored over: row
a = np.arange(6.0).reshape(3, 2)
---
out = []
for i, row in enumerate(a):
    a[i] = f(row)
    out.append(f(row[0]))
## an inner source is changed by another name: inner
inner = alias = [1, 2]
---
for a in range(3):
    for b in inner:
        alias[0] = f(a + b)
## windows overlap: ndarray
a = np.arange(12.0)
---
for window in [a[i : i + 3] for i in range(9)]:
    window += f(window[0])
## an item changes what all read: X
X = np.arange(12.0).reshape(4, 3)
---
for row in X:
    row -= f(X[0])
## a late copy: weights
---
best = 0
for i in range(3):
    weights = [0]
    for epoch in range(3):
        weights.append(f(epoch))
        if weights[-1] > best:
            best, kept = weights[-1], weights.copy()
## a view of what is stored over: row
a = np.ones((4, 2))
---
out = []
for i in range(4):
    row = a[i]
    a[i] = f(row)
    out.append(f(row))
## the tail raises in a try: KeyError
---
groups = {}
for i in range(5):
    try:
        groups[i % 2].append(f(i))
    except KeyError:
        groups[i % 2] = [f(i)]
## one scratch file: scratch.txt
def g(x):
    with open('scratch.txt', 'w') as file:
        file.write(str(x))
    return x
---
out = [g(i) for i in range(9)]
## a hidden scratch file: .scratch
def g(x):
    with open('.scratch', 'w') as file:
        file.write(str(x))
---
out = [g(i) for i in range(9)]
## a subprocess writes one file: result.txt
import subprocess
def g(x):
    subprocess.run(f'echo {x} > result.txt', shell=True)
---
out = [g(i) for i in range(9)]
## a helper counts in what items overwrite: config
config = {'calls': 0}
def g(options):
    options['calls'] += 1
    return options['calls']
---
out = []
for i in range(9):
    config['i'] = i
    out.append(g(config))
## work draws after the tail has: numpy
def draw(): return np.random.rand()
---
best = -1
for seed in range(4):
    np.random.seed(seed)
    if seed > best:
        best, first = seed, draw()
    second = draw()
## a later row is written through a holder: data
df = pd.DataFrame({'k': np.arange(40) % 5, 'a': np.arange(40.0), 's': list('abcd') * 10})
data = {'train': {'frame': df}}
---
for row in df.itertuples():
    data['train']['frame'].loc[(row.Index + 1) % 40, 'a'] = f(row.a)
## a helper in a text reads what is gathered: out
def count(): return len(out)
---
out = []
for text in ['count()'] * 6:
    try:
        value = eval(text)
    except Exception:
        value = -1
    out.append(value)
## a text reads a generator: numbers
numbers = (n for n in range(9))
---
found = []
for text in ['next(numbers)'] * 6:
    try:
        value = eval(text)
    except Exception:
        value = -1
    found.append(value)
## a refilled item is kept: again
def source():
    row = [0]
    for i in range(9):
        row[0] = i
        yield row
---
total = []
for row in source():
    total = total + row
""")
