# Searches random graphs with classes, dictionaries, generators and eval.
# The driver defines `rounds`, `size` and `seed`, and reads `result`.

def randoms(state):
    while True:
        state = state * 16807 % 2147483647
        yield state

class Node(object):
    def __init__(self, name):
        self.name, self.edges = name, []

def distances(start):
    seen, frontier = {start.name: 0}, [start]
    while frontier:
        following = []
        for node in frontier:
            for other in node.edges:
                if other.name not in seen:
                    seen[other.name] = seen[node.name] + 1
                    following.append(other)
        frontier = following
    return seen

random, result = randoms(seed % 2147483646 + 1), 0
for i in xrange(rounds):
    nodes = [Node("n%d" % k) for k in xrange(size)]
    for node in nodes:
        node.edges.extend(nodes[next(random) % size] for k in xrange(3))
    found = distances(nodes[0])
    for node in nodes:
        if node.name in found:
            assert all(found[other.name] <= found[node.name] + 1 for other in node.edges)
    mix = eval("lambda a, b: (a * 31 + b + %d) %% 1000000007" % i)
    for name, distance in sorted(found.items()):
        result = mix(result, distance + len(name))
