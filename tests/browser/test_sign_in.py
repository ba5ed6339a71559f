from zipfile import ZipFile

from django.utils import timezone
from playwright.sync_api import expect

from ledger.models import Account
from tests.processes import PASSWORD
from trading_room.access.links import sign_in_link


def test_from_the_printed_link_to_a_downloaded_backup(visitor, site):
    Account.objects.create(mode="paper", opened_at=timezone.now())
    page = visitor.new_page()
    page.goto(sign_in_link(site.rpartition(":")[2]))
    page.goto("/settings/backups/")
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="저장").click()
    expect(page).to_have_url("/")

    page.close()  # an open page reloads itself once it is signed out
    visitor.clear_cookies()
    page = visitor.new_page()
    page.goto("/settings/backups/")
    page.get_by_label("비밀번호").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="지금 백업").click()
    with page.expect_download() as started:
        page.get_by_role("link", name="내려받기").click()
    assert '"paper"' in ZipFile(started.value.path()).read("ledger_account.jsonl").decode()
