from agents.scout.companies.matcher import Matcher
from market.models import Instrument


def listed_companies() -> Matcher:
    """Knowing every name keeps a long one from being read as a shorter one inside it."""
    return Matcher(dict(Instrument.objects.values_list("code", "name")))
