import pytest

from tests.languages.drl.java.harness import printed

MAP = 'Map m = new LinkedHashMap(); m.put("a", 1); m.put("b", 2); m.put("c", 1);'
LIST = "List l = new ArrayList(Arrays.asList(4, 3, 2, 1));"


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ('m.keySet().remove("a");', "{b=2, c=1}"),
        ('m.keySet().retainAll(Arrays.asList("c", "b"));', "{b=2, c=1}"),
        ("m.keySet().removeAll(m.keySet());", "{}"),
        ("m.values().removeAll(Arrays.asList(1));", "{b=2}"),
        ("m.values().remove(1);", "{b=2, c=1}"),
        ("m.values().clear();", "{}"),
        ("Iterator i = m.values().iterator(); i.next(); i.remove();", "{b=2, c=1}"),
        ("Iterator i = m.entrySet().iterator(); i.next(); i.next(); i.remove();", "{a=1, c=1}"),
        ("new ArrayList(m.values()).clear(); new HashSet(m.keySet()).clear();", "{a=1, b=2, c=1}"),
        ('try { m.keySet().add("d"); } catch (RuntimeException e) { m.clear(); }', "{}"),
    ],
)
def test_a_change_to_a_view_reaches_its_map(change, left):
    assert printed(f"{MAP} {change} => m") == left


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("l.subList(1, 3).clear();", "[4, 1]"),
        ("Collections.sort(l.subList(0, 3));", "[2, 3, 4, 1]"),
        ("List s = l.subList(1, 2); s.add(9); s.set(0, 8);", "[4, 8, 9, 2, 1]"),
        ("l.subList(1, 4).subList(1, 2).remove(0);", "[4, 3, 1]"),
    ],
)
def test_a_change_to_a_sublist_reaches_its_list(change, left):
    assert printed(f"{LIST} {change} => l") == left
